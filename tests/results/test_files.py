import csv

import numpy as np
import pyarrow as pa
import pytest

from worldchat.errors import WorldchatError
from worldchat.report.typesetting import latex_table
from worldchat.results.arrays import append_arrays, narrow
from worldchat.results.files import atomic_path, read_document
from worldchat.results.folder import Results
from worldchat.results.parquet import take_rows, write_parquet
from worldchat.results.tables import write_table


@pytest.fixture(params=["stored", "only exported, as in formats 1 and 2"])
def written(request, tmp_path):
    """Writes a table, and gives what is read back and the rows of its CSV file."""
    results = Results(tmp_path)
    results.table_file("t").parent.mkdir()

    def write(table, simulated=False):
        stored = results.stored_table("t") if request.param == "stored" else None
        write_table(results.table_file("t"), table, simulated, stored)
        with results.table_file("t").open(newline="") as file:
            return results.table("t"), list(csv.DictReader(file))

    return write


def test_formulas_stay_text_and_read_back_unchanged(written):
    texts = ["=1+1", "+x", "-", "@a", "\t=1", "'=1", "''-", "it's", "'", 'a,"b"\nc', "NA", ""]
    table = pa.table({"text": texts, "number": [-1.5] * len(texts)})
    read, rows = written(table)
    assert [row["text"] for row in rows[:4]] == ["'=1+1", "'+x", "'-", "'@a"]
    assert {row["number"] for row in rows} == {"-1.5"} and read.equals(table)


def test_no_csv_file_can_steer_a_terminal(written):
    texts = ["\x1b[2Jhi", "a\u202eb\u200f", "x\ry\x07\x9b", None, "two\nlines 👩\u200d🚀"]
    _, rows = written(pa.table({"te\x1bxt": texts, "n": range(5)}))
    assert [row[r"te\x1bxt"] for row in rows] == [
        r"\x1b[2Jhi",
        r"a\u202eb\u200f",
        r"x\ry\x07\x9b",
        "",
        texts[-1],
    ]


def test_a_table_reads_back_with_its_types(written):
    columns = {"player": ["007", "1e3", None], "said": ["true", "", "2020-01-01"], "n": [1, None, 3]}
    columns |= {"share": [0.5, 1.0, None], "chosen": [True, False, None], "none": [None] * 3}
    assert written(pa.table(columns))[0].equals(pa.table(columns))


def test_simulated_tables_are_marked(written):
    read, rows = written([pa.table({"a": [1]}), pa.table({"a": [2]})], simulated=True)
    assert read.to_pydict() == {"a": [1, 2], "data": ["simulated"] * 2} and len(rows) == 2


def test_a_table_that_was_not_made_has_no_rows(tmp_path):
    assert Results(tmp_path).rows("floods", player="Ann") == []


def test_latex_takes_names_as_text():
    assert r"a\_b & \$x\textasciicircum{}\{ \\" in latex_table([["a_b", "$x^{"]], "")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "t").write_text("old")
    with pytest.raises(OSError, match="full"), atomic_path(tmp_path / "t") as partial:
        partial.write_text("ha")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t", "old")]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "d.json").write_text('{"format_version": 99}')
    with pytest.raises(WorldchatError, match="Upgrade"):
        read_document(tmp_path / "d.json")


def test_rows_are_taken_across_parts(tmp_path):
    for part in range(3):
        write_parquet(
            tmp_path / f"{part}.parquet", pa.table({"n": range(10 * part, 10 * part + 10)}), row_group_size=4
        )
    assert take_rows(tmp_path, np.array([29, 0, 13, 13, 9]))["n"].to_pylist() == [29, 0, 13, 13, 9]


@pytest.mark.parametrize(
    ("values", "kind"),
    [([1.0, -128], "int8"), ([1, 128], "int16"), ([0.5, 1], "float64"), ([np.nan, 1], "float64")],
)
def test_narrowing_loses_nothing(values, kind):
    assert narrow(np.array(values)).dtype == kind
    np.testing.assert_array_equal(narrow(np.array(values)), values)


def test_a_stored_array_widens_as_it_grows(tmp_path):
    pieces = [
        np.zeros(0),
        np.array([1, -2], np.int8),
        np.zeros(0),
        np.array([300], np.int16),
        np.array([7], np.int8),
    ]
    for piece in pieces:
        append_arrays(tmp_path, {"a": piece})
    assert (np.load(tmp_path / "a.npy").tolist(), np.load(tmp_path / "a.npy").dtype) == (
        [1, -2, 300, 7],
        "int16",
    )
    append_arrays(tmp_path, {"a": np.array([0.5])})
    assert np.load(tmp_path / "a.npy").tolist() == [1, -2, 300, 7, 0.5]
