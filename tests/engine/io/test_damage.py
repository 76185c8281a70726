import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.schema.tables import read_table

ROWS = [[str(n), f'Firm "{n}", Ltd', f"{n} Main St\nFlat 2, rear", f"19{n + 50}-01-31"] for n in range(30)]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["id", "name", "street", "founded"], *rows])
    return text.getvalue()


def test_wherever_the_last_row_is_cut_the_file_is_refused(save):
    whole = as_csv(ROWS)
    for length in range(len(as_csv(ROWS[:-1])) + 1, len(whole) - 1):
        with pytest.raises(KatmatchError, match="seems cut off"):
            read_cells(save(whole[:length]))
    assert read_cells(save(whole[:-1])).rows() == list(map(tuple, ROWS))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("id,name,town,zip\n1,Ann,Rome,10001\n2,Oslo,10002\n3,Bob,Bern,10003\n", 3),
        ("\n\nid;name;phone;email\n1;Ann;555 1;a@x.org\n\n2;Bob;b@x.org\n", 6),
        ('id,note,town,zip\n1,"two\nlines, here",Rome,10001\n2,Oslo,10002\n', 4),
        ("name,town,country\nAnn,Rome,Italy\nBob,Italy\nCy,Pisa,Italy\n", 3),
        ("name,street,town\nAnn,1 Main St,Rome\nBob,2 High St\nFlat 4,Oslo\nCy,3 Low St,Bern\n", 4),
    ],
)
def test_a_row_whose_values_have_shifted_is_refused_by_its_line(save, text, line):
    with pytest.raises(KatmatchError, match=f"line {line} has fewer cells"):
        read_table(save(text))
    assert f"line {line} " in read_table(save(text), accept_damage=True).damage


@pytest.mark.parametrize("end", ["\n", ""])
def test_rows_that_leave_off_empty_cells_are_read_and_named(save, end):
    table = read_table(save("name,street,note\nAnn,1 Main St,new\nBob,The Mill\nCy\nDi,2 Low St" + end))
    assert table.cells.rows()[1:] == [("Bob", "The Mill", None), ("Cy", None, None), ("Di", "2 Low St", None)]
    assert table.warnings[0].endswith("lines 3, 4, 5.")


def test_one_shifted_row_among_ordinary_short_ones_is_named(save):
    rows = ["id,name,town,zip", "1,Ann,Rome,10001", "2,Bob,Pisa", "3,Cy,Bern", "4,Oslo,10002", "5,Di", ""]
    assert read_table(save("\n".join(rows))).warnings[0].endswith("wrong columns in line 5.")


@pytest.mark.parametrize("last", ["3,", "3,x\n\n", "3,x\n(3 rows affected)", "3,x\n  ", '3,24" TV'])
def test_a_whole_file_needs_no_last_line_break_and_gives_no_warning(save, last):
    table = read_table(save("id,name\n1,Ann\n\n2,\n" + last))
    assert (len(table), table.warnings) == (3, ())


@given(st.lists(st.tuples(*[st.booleans()] * 3), min_size=1, max_size=8))
def test_leaving_off_empty_cells_changes_nothing(tmp_path_factory, filled):
    rows = [
        [own[0], *(cell * keep for cell, keep in zip(own[1:], kept, strict=True))]
        for own, kept in zip(ROWS, filled, strict=False)
    ]
    path = tmp_path_factory.getbasetemp() / "ragged.csv"
    path.write_text("".join(line.rstrip(",") + "\n" for line in as_csv(rows).splitlines()))
    assert read_cells(path).fill_null("").rows() == list(map(tuple, rows))
