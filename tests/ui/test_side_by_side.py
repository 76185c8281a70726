from engine.cleaning.records import line_up
from engine.data.pairs import Pairs
from tests.engine.makers import attribute, table
from ui.workflow.label.side_by_side import side_by_side


def test_only_real_differences_are_marked():
    left = table(id=["1"], phone=["020 4447 6329"], name=["Acme Tools 12"], owner=["Jo"])
    right = table(id=["2"], phone=["02044476329"], name=["ACME Tool 123"])
    rows = side_by_side(line_up([left, right], [attribute("phone"), attribute("name")]), Pairs.of([0], [1])).rows
    marked = [[piece for piece, differs in side if differs] for _, *sides in rows[:2] for side in sides]
    assert marked == [[], [], ["Tools", "12"], ["Tool", "123"]]
    assert rows[2] == ("owner (not compared)", [("Jo", False)], None)


def test_marks_follow_the_cleaned_values():
    cells = table(
        born=["1973-05-26", "26.05.1973"],
        street=["12 High Street", "14 High St"],
        firm=["Orvex Fab Ltd", "Orvax Fabrication GmbH"],
        phone=["000-000-0000", "555 0199"],
    )
    firm = attribute("firm", kind="organisation", equivalents=[("Fab", "Fabrication")])
    kinds = [attribute("born", "date"), attribute("street", kind="address"), firm, attribute("phone", kind="phone")]
    rows = side_by_side(line_up([cells], kinds), Pairs.of([0], [1])).rows
    marked = [[piece for side in sides for piece, differs in side if differs] for _, *sides in rows]
    assert marked == [[], ["12", "14"], ["Orvex", "Orvax"], []]
    assert "".join(piece for piece, _ in rows[3][1]) == "000-000-0000 (counts as empty)"
