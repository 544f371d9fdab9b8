"""The user's other tables, such as landmarks."""

import pytest

from worldchat.errors import WorldchatError
from worldchat.logs.side_tables import read_side_table, side_numbers


def test_side_tables(tmp_path):
    path = tmp_path / "places.csv"
    path.write_bytes("Places\r\nName;X;other\r\n 007 ;1,5;\r\n;;\r\nCafé;;z\r\n".encode("cp1252"))
    table = read_side_table(path, ["name", "x"], ["y"])
    assert table.to_pydict() == {
        "name": ["007", "Café"],
        "x": ["1,5", None],
        "y": [None, None],
        "line": [3, 5],
    }
    assert side_numbers(table, ["x"], path)[0][0] == 1.5
    with pytest.raises(WorldchatError, match="there is no column `y`"):
        read_side_table(path, ["name", "y"])


@pytest.mark.parametrize("footer", ["Total,3,3", "TOTAL:,3,3\nAverage,1,1", "Summe", ",,\nGrand Total,3,"])
def test_totals_under_a_side_table_are_left_out(tmp_path, caplog, footer):
    path = tmp_path / "places.csv"
    path.write_text(f"name,pos_x,z\nTotal,1,1\nname,pos_x,z\nNULL,1,\\N\nTotal Loss,1,1\n{footer}\n")
    table = read_side_table(path, ["name", "x", "y"])
    assert table.drop_columns("line").to_pydict() == {
        "name": ["Total", "NULL", "Total Loss"],
        "x": ["1"] * 3,
        "y": ["1", None, "1"],
    }
    assert "a row of totals was left out" in caplog.text
