"""Asking for labels and recording them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import compress, pairwise

import polars as pl

from engine.data.answers import PURPOSES, Answer, Labelled, Purpose, describe
from engine.data.pairs import NO_PAIRS, Pairs
from engine.errors import KatmatchError
from engine.learning import label_diagnosis
from engine.learning.active_sampler import next_pair
from store import labels as stored
from store.draws import draws
from store.labels import Place, Queue
from ui.workflow.label.book import label_book
from ui.workflow.label.claims import claim, hand_back, purpose_of
from ui.workflow.memo import remembered
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

USUALLY_ENOUGH, SURELY_ENOUGH = 100, 300
WORDS: dict[Answer, str] = {"match": "match", "no_match": "no match", "unsure": "unsure"}

_change = remembered(SURELY_ENOUGH // label_diagnosis.STEP)(label_diagnosis.change)
_suspects = remembered()(label_diagnosis.suspects)


def pair_to_label(workspace: Workspace, user: User) -> Pairs:
    """Empty when the pairs have run out."""

    def choose(taken: Pairs) -> Pairs:
        return next_pair(workspace.pool, label_book(workspace).training, taken + spoken_for(workspace))

    return claim(workspace, user, "label", choose)


def check_pairs(workspace: Workspace) -> Pairs:
    """The check sample, in the order that it is asked."""
    return sum((draw.pairs for draw in draws(workspace.project, workspace.digest)), NO_PAIRS)


def spoken_for(workspace: Workspace) -> Pairs:
    """The pairs that have any answer, or wait for one in the check sample."""
    return label_book(workspace).asked(*PURPOSES) + check_pairs(workspace)


def record(
    workspace: Workspace,
    user: User,
    pairs: Pairs,
    answers: Sequence[Answer],
    purpose: Purpose = "train",
    settles: bool = False,
    place: Place = "spot",
    note: str = "",
) -> int:
    """The answers are on disk when this returns their action."""
    if settles:
        user.require_expert("overrule other people's labels")
    if "match" in compress(answers, ~workspace.records.layout.allows(pairs)):
        raise KatmatchError(
            "These two are in a table that is marked as having no duplicates. If they are the same thing, take the "
            "mark away on the Data page."
        )
    now = datetime.now(UTC)
    labelled = [
        Labelled(*about, given, purpose, user.name, user.is_expert, now)
        for about, given in zip(describe(workspace.records, pairs), answers, strict=True)
    ]
    return stored.add_labels(workspace.project, user.name, place, labelled, note, settles)


def answer(workspace: Workspace, user: User, pair: Pairs, given: Answer, queue: Queue = "label") -> None:
    """One person's answer on the pair that they were asked. Giving the same again adds nothing."""
    purpose = purpose_of(queue)
    standing = label_book(workspace).answers[purpose].get(int(pair.keys[0]), [])
    if not any((event.author, event.answer) == (user.name, given) for event in standing):
        record(workspace, user, pair, [given], purpose, place=queue)


def correct(workspace: Workspace, user: User, pair: Pairs, given: Answer, purpose: Purpose = "train") -> int:
    """An answer given in sight of the pair's other answers. An expert's replaces them."""
    return record(workspace, user, pair, [given], purpose, settles=user.is_expert)


def outranked(workspace: Workspace, pairs: Pairs, given: Answer) -> list[str]:
    """Why an answer just given on these pairs does not decide them all, if it does not."""
    rulings = label_book(workspace).rulings
    for ruling in map(rulings.get, pairs.keys.tolist()):
        if ruling is None:
            return ["Someone else answered otherwise, so the pair counts as unlabelled until an expert settles it."]
        if ruling.answer != given:
            return [f"{ruling.author} answered “{WORDS[ruling.answer]}”, and an expert's answer stands."]
    return []


def undo(workspace: Workspace, user: User, queue: Queue = "label") -> None:
    """Withdraws the user's last answer in this queue, whose pair is then asked again."""
    book = label_book(workspace)
    flagged = [(-1, event) for flag in book.flags for event in flag.events]
    own = [item for item in book.events + flagged if (item[1].entered_by, item[1].place) == (user.name, queue)]
    if not own:
        raise KatmatchError("You have no answer here to undo.")
    key, event = max(own, key=lambda item: item[1].id)
    if key < 0:
        raise KatmatchError(
            "Nothing was undone: the records of your last answer here have changed since. "
            "It is on the Label page, under “Review labels”."
        )
    stored.set_withdrawn(workspace.project, user.name, event.action, True)
    hand_back(workspace, user, queue, Pairs.from_keys([key]))


def label_list(workspace: Workspace) -> tuple[Pairs, pl.DataFrame]:
    """Every labelled pair, the latest first, with the answer that stands and who has answered."""
    book, names = label_book(workspace), dict[int, dict[str, None]]()
    events = sorted(book.events, key=lambda item: -item[1].id)
    for key, event in events:
        names.setdefault(key, {})[event.author] = None
    disputed = {int(pair.keys[0]) for _, pair, _ in book.conflicts}
    said = [
        WORDS[book.rulings[key].answer] if key in book.rulings else "disputed" if key in disputed else "unsure"
        for key in names
    ]
    columns = {"Label": said, "By": [", ".join(own) for own in names.values()]}
    return Pairs.from_keys(list(names)), pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def advice(workspace: Workspace) -> tuple[bool, str]:
    """Whether more labels have stopped changing decisions, and the same in words. Once they have, they stay so."""
    labels, step = label_book(workspace).training, label_diagnosis.STEP
    if len(labels) < 3 * step:
        return False, f"Label at least {3 * step} pairs. About {USUALLY_ENOUGH} is usually enough."
    if labels.match.all() or not labels.match.any():
        return False, "All labels are of one kind so far. Rules need both matches and non-matches."
    if len(labels) >= SURELY_ENOUGH:
        return True, "That is plenty of labels, so you can stop here."
    # One quiet step is often chance, so it takes two in a row.
    quiet = (
        _change(workspace.pool, labels[:end]) < label_diagnosis.SETTLED
        for end in range(3 * step, len(labels) + 1, step)
    )
    if any(map(all, pairwise(quiet))):
        return True, "More labels have stopped making much difference, so you can stop here."
    return False, "Katmatch is still learning from your answers, so more will help."


def suspects(workspace: Workspace) -> Pairs:
    labels = label_book(workspace).training
    return labels.pairs[_suspects(workspace.pool, labels)]
