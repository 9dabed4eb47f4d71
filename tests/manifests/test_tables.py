import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.errors import InputError, LimitError
from bonaface.manifests import read_table, reading, write_table
from bonaface.manifests.writing import guard, unguard

CLEAN = "name,score,note\n0001,1.5,a\nZoë,-0.25,\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, ["name", "score"])

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Scores, second run\n\n" + CLEAN,
        CLEAN.replace("name,score", "NAME, Score"),
        CLEAN.replace("a\n", "a\n\n,,\n \n"),
        CLEAN.replace("a\n", "a\nname,score,note\n"),
        CLEAN.replace("1.5", '"1,5"').replace("-0.25,", '"\N{MINUS SIGN}0,25"'),
        CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(read, content):
    table = read(content)
    assert table.text("name") == ["0001", "Zoë"]
    assert table.text("note") == ["a", ""]
    assert table.numbers("score").tolist() == [1.5, -0.25]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,score\n", "no rows"),
        ("name,value\na,1\n", "needs a header with the column score"),
        ("name,score,Score\na,1,2\n", "two columns named 'score'"),
        ("name,score\n\na,1,5\n", "row 3 has 3 cells of 2"),
        ("name,score\na,1\nb", "row 3 has 1 cells of 2"),
        ('name,score\n"a,1\nb,2\n', "row 2: check its quotation marks"),
        ("name,score\na,1\nb,high\n", "row 3: score 'high' is not a plain number"),
        ("name,score\na,inf\n", "row 2: score 'inf' is not a finite number"),
        ('name,score\na,"1,234"\nb,567\n', "row 2: .* decimals or thousands"),
        ("name;score\na;1.234,5\n", "row 2: .* not a plain number"),
        ("name;score\na;0,5\nb;1.234\n", "row 2: .* decimals or thousands"),
        (b"PK\x03\x04\x14\0\x06\0\x08\0\0\0!\0\xdf\xa4\xd2l[Content_Types].xml", "not UTF-8.*a workbook"),
        (CLEAN.replace(",", "\t").encode("utf-16"), 'line 1 is not UTF-8.*"CSV UTF-8".*"Unicode text"'),
        (CLEAN.replace("\n", "\r").encode("mac-roman"), "line 3 is not UTF-8"),
        (CLEAN.encode("utf-8-sig") + "Émile,1\n".encode("cp1252"), "line 4 is not UTF-8"),
    ],
)
def test_a_fault_names_its_row_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).numbers("score")


@pytest.mark.parametrize(
    ("names", "code_page"),
    [
        (["Søren Bjørn", "Hélène", "Müller"], "cp1252"),
        (["Łukasz Wałęsa", "Małgorzata"], "cp1250"),
        (["Иван Петров", "Ольга"], "cp1251"),
        (["田中さくら"], "cp932"),
    ],
)
def test_excels_plain_csv_is_refused_for_its_accents_and_read_once_saved_as_advised(read, names, code_page):
    text = "name;score\r\n" + "".join(f"{name};0,5\r\n" for name in names)
    with pytest.raises(InputError, match='line 2 is not UTF-8 text: save the table as "CSV UTF-8"'):
        read(text.encode(code_page))
    assert read(text.encode("utf-8-sig")).text("name") == names


def test_the_only_accent_may_come_last(read):
    text = "name,score\n" + "somebody else,0.5\n" * 20_000 + "Zoë,1\n"
    assert read(text).text("name")[-1] == "Zoë"
    with pytest.raises(InputError, match="line 20002 is not UTF-8"):
        read(text.encode("cp1252"))


def test_a_blank_number_is_nan(read):
    assert np.isnan(read("name,score\na,\nb,NaN\nc,#N/A\n").numbers("score")).all()


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 1), ("MAX_BYTES", 10), ("MAX_CELLS", 5)])
def test_a_table_beyond_a_limit_is_refused(read, monkeypatch, limit, value):
    monkeypatch.setattr(reading, limit, value)
    with pytest.raises(LimitError):
        read(CLEAN)


TRICKY = st.text("=+-@'\";,\t\r\n a1é", max_size=10)


@given(TRICKY)
def test_guarding_can_be_undone(text):
    assert unguard(guard(text)) == text


@given(st.lists(TRICKY.map(str.strip), min_size=1, max_size=6))
def test_written_text_comes_back_and_is_never_a_formula(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    write_table(path, ["score", "name"], [(0.1, name) for name in names])
    assert read_table(path, ["name"]).text("name") == names
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(path.read_bytes().decode(), newline=""), delimiter=delimiter)
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


@given(st.text('name,score;\n\r"1.\t', max_size=40))
def test_any_text_is_read_or_refused_with_a_message(tmp_path_factory, body):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_text("name,score\n" + body)
    try:
        table = read_table(path, ["name", "score"])
        assert len(table.numbers("score")) == len(table.rows)
    except InputError as error:
        assert str(path) in str(error)


def test_negative_numbers_stay_numbers(tmp_path):
    write_table(tmp_path / "t.csv", ["a", "b", "c"], [(-1.5, np.float32(-2.5), np.int64(-3))])
    assert (tmp_path / "t.csv").read_text().split() == ["a,b,c", "-1.5,-2.5,-3"]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match=r": '[^']*taken'$"):
        write_table(tmp_path / "taken", ["name"], [["a"]])
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_a_long_table_keeps_its_order_and_row_numbers(read):
    table = read(
        "name,score\n" + "".join(f"{row % 3},{row}\n" if row % 7 else "\n" for row in range(2, 5000))
    )
    assert table.numbers("score").tolist() == table.rows == [row for row in range(2, 5000) if row % 7]
    assert table.text("name") == [str(row % 3) for row in table.rows]
