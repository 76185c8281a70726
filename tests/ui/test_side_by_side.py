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
