import pytest

from engine.data.table import ReadOptions
from engine.errors import ChoiceNeeded, KatmatchError
from engine.schema.tables import read_table
from ui.commands.reading import flags_for

NAMES = {
    "cp1250": ["Małgorzata Wójcik", "Paweł Wiśniewski", "Żaneta Dąbrowska"],
    "cp1251": ["Ольга Кузнецова", "Пётр Смирнов", "Сергей Иванов"],
    "cp1252": ["Jürgen Müller", "Hélène Lefèvre", "Álvaro Peña"],
    "cp1253": ["Νίκος Οικονόμου", "Ελένη Παππά", "Γιώργος Δήμου"],
    "cp1254": ["Mehmet Şahin", "İbrahim Doğan", "Çağla Yılmaz"],
    "cp932": ["鈴木 さくら", "髙橋 花子", "田中 ひろし"],  # 髙 is only in Windows' Shift JIS, like 똠 in its Korean.
    "cp949": ["김민준", "이서연", "똠방각하"],
    "gb18030": ["张伟", "朱镕基", "北京市朝阳区"],
}


def table(names):
    return "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))


@pytest.mark.parametrize("plain_rows", [0, 3000])
@pytest.mark.parametrize("encoding", NAMES)
def test_an_export_in_a_code_page_reads_as_written(save, encoding, plain_rows):
    names = ["John Smith"] * plain_rows + NAMES[encoding] * 3
    found = read_table(save(table(names).encode(encoding)))
    assert found.cells["name"].to_list() == names
    assert f"“{NAMES[encoding][0].split()[-1]}”" in found.notes[1]


def test_pounds_are_not_polish(save):
    names = [f"Kettle £{n}.50" for n in range(50)]
    assert read_table(save(table(names).encode("cp1252"))).cells["name"].to_list() == names


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("script", NAMES)
def test_a_stray_line_spoils_no_other(save, script, mark):
    found = read_table(save((mark + table(NAMES[script])).encode() + "3,René\n".encode("cp1252")))
    assert (found.id_column, found.values["name"].to_list()) == ("id", [*NAMES[script], "René"])
    assert found.warnings[0].endswith("line 5.")


def test_a_few_lines_of_utf_8_in_an_older_file_are_mended(save):
    content = table(NAMES["cp1252"]).encode("cp1252") + "3,Jörg Weiß\n".encode()
    assert read_table(save(content)).values["name"].to_list() == [*NAMES["cp1252"], "Jörg Weiß"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_file_that_ends_inside_a_character_is_refused(save, encoding):
    with pytest.raises(KatmatchError, match="seems cut off: it ends inside a character"):
        read_table(save(table(NAMES["cp932"] * 3).strip().encode(encoding)[:-1]))


def test_an_accent_may_end_a_file(save):
    assert read_table(save("id,name\n1,Ann\n2,René".encode("cp1252"))).cells["name"][-1] == "René"


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850", "utf_16_le"])
def test_a_chosen_encoding_is_used(save, encoding):
    found = read_table(save(table(NAMES["cp1252"]).encode(encoding)), ReadOptions(encoding=encoding))
    assert found.cells["name"].to_list() == NAMES["cp1252"]


@pytest.mark.parametrize(("chosen", "cause"), [("utf-8", "in UTF-8: see line 2"), ("klingon", "no encoding called")])
def test_a_wrong_choice_brings_the_menu(save, chosen, cause):
    with pytest.raises(ChoiceNeeded, match=cause) as asked:
        read_table(save(table(NAMES["cp1250"]).encode("cp1250")), ReadOptions(encoding=chosen))
    assert "cp1250" in flags_for(asked.value)
