import pytest

from worldchat.errors import WorldchatError
from worldchat.regions.world_map import read_landmarks


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "towns.csv"
    path.write_bytes("\ufeffName;X;Y\r\nKöln;1,5;-2\r\n;;\r\n".encode())
    assert read_landmarks(path) == [{"name": "Köln", "x": 1.5, "y": -2}]


@pytest.mark.parametrize(
    ("text", "fault"),
    [("name,x,y\na,1,2\nb,3,\n", "line 3"), ("name,x,y\na,1,north\n", "line 2"), ("name,x\na,1\n", "`y`")],
)
def test_a_bad_table_gets_its_file_and_fault_named(tmp_path, text, fault):
    (tmp_path / "towns.csv").write_text(text)
    with pytest.raises(WorldchatError, match=f"towns.csv.*{fault}"):
        read_landmarks(tmp_path / "towns.csv")


@pytest.mark.parametrize(("last", "kept"), [(",4,6", 2), (",4,7", 3), ("c,4,6", 3)])
def test_a_nameless_row_of_sums_is_no_landmark(tmp_path, last, kept):
    (tmp_path / "towns.csv").write_text(f"name,x,y\na,1,2\nb,3,4\n{last}\n")
    assert len(read_landmarks(tmp_path / "towns.csv")) == kept
