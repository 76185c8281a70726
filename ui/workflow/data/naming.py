"""The name by which ids know a table, among three or more."""

from engine.data.snapshots import TABLE
from engine.data.table_names import require_names
from engine.errors import KatmatchError
from store.labels import label_events
from store.project import Project
from ui.workflow.data.uploads import Upload, require_unmoved, save_uploads, stored_uploads


def rename_table(project: Project, place: int, shown: Upload, name: str) -> None:
    require_unmoved(project, place, shown)
    uploads = list(stored_uploads(project))
    require_names([name.strip() if at == place else one.table_name for at, one in enumerate(uploads)])
    used = {saved.get(TABLE) for event in label_events(project) for saved in (event.left_record, event.right_record)}
    if shown.table_name in used and name.strip() != shown.table_name:
        raise KatmatchError(f"Labels already know this table as “{shown.table_name}”, so it keeps that name.")
    uploads[place] = uploads[place].changed(name=name.strip())
    save_uploads(project, uploads)
