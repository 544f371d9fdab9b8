import numpy as np
import pytest
from support import naive
from support.worlds import encoded, random_world

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups


@pytest.mark.parametrize(
    "grid", [Grid(200, 4), Grid(30), Grid(90, by_speaker=True)], ids=lambda grid: grid.name
)
def test_stored_groups_hold_the_naive_messages(grid, tmp_path):
    chat, _ = random_world(2, messages=120)
    chat = [row | {"row": number} for number, row in enumerate(chat)]
    messages, _ = encoded(chat)
    Groups.of(messages, grid).save(tmp_path)
    groups = Groups.load(tmp_path)
    expected = naive.groups(chat, grid.span, grid.square, grid.by_speaker).values()
    found = (groups.rows_of(group, messages).tolist() for group in range(len(groups)))
    assert sorted(found) == sorted([row["row"] for row in held] for held in expected)


def test_without_coordinates_a_grid_of_squares_has_no_groups(tmp_path):
    messages, events = encoded(
        [{"time": 0, "speaker": "a", "text": "hi"}], [{"time": 0, "participants": ["a"]}]
    )
    Groups.of(messages, Grid(60, 4)).save(tmp_path)
    groups = Groups.load(tmp_path)
    assert len(groups) == len(groups.labels(events)) == len(groups.sum_cells(groups.cell_sums())) == 0


def test_narrow_coordinates_do_not_overflow():
    messages, _ = encoded([{"time": 0, "speaker": "a", "text": "hi", "x": 127, "y": -128}])
    groups = Groups.of(messages, Grid(60, 1))
    assert messages.x.dtype == np.int8
    assert set(groups.position(slice(None), "x")) == {253, 254}
    assert set(groups.position(slice(None), "y")) == {-257, -256}


@pytest.mark.parametrize("grid", [Grid(0.5, 1e-05), Grid(1800, 4), Grid(20, by_speaker=True)])
def test_a_grid_is_read_back_from_its_name(grid):
    assert Grid.named(grid.name) == grid
