"""Quotes, numbers, encodings and names, as programs and people write them."""

import csv
import io
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tdattn_jax.data.folder import DataFolder
from tdattn_jax.data.importers.sources import Stimuli
from tdattn_jax.data.tables import Column, read_table
from tdattn_jax.system.errors import UserError
from tdattn_jax.system.text_files import read_text

ANSWERS = [Column("who"), Column("response", blanks=True), Column("x", "number")]
NUMBERS = [Column("x", "number"), Column("t", "number")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("cells") / "table.txt"

    def read(text, columns):
        path.write_bytes(text.encode())
        return read_table(path, columns).rows

    return read


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "responses",
    [
        ["cat", '"dog', "bird", "fish", 'the 5" one', "cow"],
        ['"dog', "bird", 'about 5"'],
        ['"', "bird", '"'],
        ["cat", '"never closed'],
        ['"Hello" he said', "cat"],
    ],
)
def test_a_stray_quote_is_text_and_swallows_no_row(read, separator, responses):
    rows = [["who", "response", "x"], *(["p", said, str(n)] for n, said in enumerate(responses))]
    found = read("\r\n".join(map(separator.join, rows)), ANSWERS)
    assert list(found["response"]) == responses
    assert list(found["x"]) == list(range(len(responses)))


@given(
    st.lists(st.lists(st.sampled_from(["a", '"', "b, c", "d; e", "f\ng"]), max_size=5), min_size=1),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_properly_quoted_text_reads_back(read, pieces, separator, quoting):
    texts = ["".join(piece) for piece in pieces]
    rows = [["who", "x", "response"], *(["p", 1, text] for text in texts)]
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    assert list(read(file.getvalue(), ANSWERS)["response"]) == texts


@pytest.mark.parametrize(
    ("table", "x", "t"),
    [
        ("x\tt\n600,5\t850\n1.500\t1.200", [600.5, 1500], [850, 1200]),
        ("x;t\n600,5;1.200.000\n1.500,25;1.200", [600.5, 1500.25], [1200000, 1200]),
        ('x,t\n600.5,"1,200"\n"1,500",7', [600.5, 1500], [1200, 7]),
        ("x;t\n1\u00a0500,5;1'200\n−６;3", [1500.5, -6], [1200, 3]),
        ("x,t\n123.456,1.200\n12.500,850", [123.456, 12.5], [1.2, 850]),
        ("x\tt\n123.456\t0\n12.500\t250.000", [123.456, 12.5], [0, 250]),
        ("x\tt\n1,500\t0,25\n2,250\t3", [1.5, 2.25], [0.25, 3]),
    ],
)
def test_the_other_cells_show_what_a_mark_means(read, table, x, t):
    assert read(table, NUMBERS).to_dict("list") == {"x": x, "t": t}


@pytest.mark.parametrize(
    "table",
    ["x\tt\n600\t850\n7\t1.200", "x\tt\n600\t1,234", "x;t\n0,5;1.200\n3;1500", "x;t\n0.5;1,234"],
)
def test_a_mark_that_nothing_explains_is_refused(read, table):
    with pytest.raises(UserError, match="may separate thousands or decimals"):
        read(table, NUMBERS)


def test_our_own_units_may_be_written_out_and_others_are_refused(read):
    columns = [Column("x", "number"), Column("start_ms", "number")]
    rows = read("x,start_ms\n(px),[ms]\n60px,850 ms\n7,9", columns)
    assert rows.to_dict("list") == {"x": [60, 7], "start_ms": [850, 9]}
    for table in ("x,start_ms\npx,s\n60,8", "x,start_ms\n60,8 s"):
        with pytest.raises(UserError, match="row 2: start_ms is"):
            read(table, columns)


def test_a_count_has_no_decimals_to_mistake(read):
    frames = [Column("frame", "count"), Column("x", "number")]
    assert list(read("frame,x\n850,0.5\n1.200,7", frames)["frame"]) == [850, 1200]
    with pytest.raises(UserError, match="may separate thousands or decimals"):
        read("frame,x\n850,0.5\n1.000,7", frames)


@given(
    st.lists(st.integers(1, 10**8), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from("\t;"),
)
def test_grouped_numbers_read_back(read, quarters, marks, separator):
    values = [0.25] + [count / 4 for count in quarters]
    written = (f"{v:,}".removesuffix(".0").translate(str.maketrans(",.", marks)) for v in values)
    table = f"x{separator}t\n" + "".join(f"{number}{separator}0\n" for number in written)
    assert list(read(table, NUMBERS)["x"]) == values


def test_a_workbook_s_true_number_is_never_taken_for_thousands(tmp_path):
    pd.DataFrame({"x": [1.234, "600,5"], "t": 0}).to_excel(path := tmp_path / "t.xlsx")
    with pytest.raises(UserError, match=r"row 2: x is '1.234'"):
        read_table(path, NUMBERS)


def test_excel_s_plain_csv_is_read_and_its_encoding_named(folder, capsys):
    root = folder("clip;media;text\r\na;a.png;Where’s the café?\r\n".encode("cp1252"))
    assert DataFolder.open(root).clips[0].text == "Where’s the café?"
    assert "Windows-1252" in capsys.readouterr().err


@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_utf8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "utf8.txt").write_bytes(text.encode())
    assert read_text(path) == text


def test_a_name_is_found_however_its_accents_are_spelt(folder):
    apart = unicodedata.normalize("NFD", "café")
    root = folder("clip,media,text\ncafé,été/café.png,\n")
    for name in ("été", "candidates"):
        (root / name).mkdir()
    picture = (root / "a.png").rename(root / "été" / f"{apart}.png")
    (root / "candidates" / f"{apart}.json").write_text('[{"image_id": 0, "bbox": [5, 6, 170, 80]}]')

    (clip,) = DataFolder.open(root).clips
    assert (clip.media, list(clip.candidates.tables["boxes"]["x2"])) == (picture, [175])
    assert Stimuli(root / "été").find("Café.png") == {"clip": "café", "media": picture}


def test_a_missing_stimulus_does_not_borrow_a_namesake(tmp_path):
    (tmp_path / "indoor").mkdir()
    (tmp_path / "indoor" / "01.png").touch()
    right, wrong = ["C:\\study\\indoor\\01.png", "01"], ["outdoor/01.png", "01.mp4"]
    for place in (tmp_path, tmp_path / "indoor"):
        found = Stimuli(place).find_all(right + wrong)
        assert {name for name in found if found[name]} == set(right)
    assert not any(map(Stimuli(tmp_path).find, wrong))
    assert Stimuli(tmp_path / "indoor").find("stimuli/01.bmp")
