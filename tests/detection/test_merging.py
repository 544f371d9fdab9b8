import numpy as np
import pytest

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.incidents.finding import merge_windows


def grouped(seconds, grid, x=None, y=None):
    zeros = np.zeros(len(seconds), int)
    places = [zeros if axis is None else axis for axis in (x, y)]
    return Groups.of(Messages(np.asarray(seconds) * 10**6, zeros, zeros, *places, [""], ["a"]), grid)


def test_a_long_incident_is_one_row_and_a_deep_dip_makes_two():
    scores = np.zeros(41)
    scores[3:9] = [7, 10, 8, 7, 9, 8]
    scores[20:26] = [5, 6, 0, 0, 4, 3]
    incidents = merge_windows(grouped(np.arange(40) * 30, Grid(60)), scores, 3)
    assert [sorted(windows) for windows in incidents] == [[3, 4, 5, 6, 7, 8], [20, 21], [24, 25]]
    assert [windows[0] for windows in incidents] == [4, 21, 24]


@pytest.mark.parametrize("seed", range(6))
def test_rows_share_no_message_and_asking_for_more_changes_none(seed):
    random = np.random.default_rng(seed)
    groups = grouped(np.sort(random.integers(0, 3000, 400)), Grid(60, 4), *random.integers(-6, 6, (2, 400)))
    scores = random.integers(0, 4 if seed % 2 else 1000, len(groups)).astype(float)
    many = merge_windows(groups, scores, 10_000)
    cells = np.concatenate([np.setdiff1d(groups.cells_of(windows), [-1]) for windows in many])
    assert len(cells) == len(set(cells))
    peaks = [scores[windows[0]] for windows in many]
    assert peaks == sorted(peaks, reverse=True) and peaks[0] == scores.max()
    assert [list(w) for w in merge_windows(groups, scores, 3)] == [list(w) for w in many[:3]]
