import numpy as np
import pytest

from worldchat.corpus.split import Fold, split_by_time
from worldchat.errors import WorldchatError

HOUR = 3_600_000_000
JUNE = 1_054_425_600_000_000


def test_the_default_leaves_may_31_out():
    time = JUNE + np.arange(-100, 100) * HOUR
    assert split_by_time(time, "2003-06-01").folds == [Fold(JUNE - 24 * HOUR, JUNE, None)]


def test_the_date_is_read_in_the_logs_zone():
    time = JUNE + np.arange(-100, 100) * HOUR
    assert split_by_time(time, "2003-06-01", timezone="Europe/Berlin").folds[0].test_from == JUNE - 2 * HOUR


def test_auto_tests_the_last_quarter_with_a_gap_of_at_most_a_twentieth():
    assert split_by_time(np.arange(101) * HOUR).folds == [Fold(70 * HOUR, 75 * HOUR, None)]
    assert split_by_time(np.arange(1001) * HOUR).folds == [Fold(726 * HOUR, 750 * HOUR, None)]


def test_a_stamp_in_1970_does_not_empty_the_training_side():
    time = np.append(0, JUNE + np.arange(100) * HOUR // 10)
    assert (time < split_by_time(time).folds[0].train_until).sum() > 30


def test_folds_train_on_the_past_and_tile_the_test_side():
    folds = split_by_time(np.arange(100) * HOUR, gap="1h", folds=3).folds
    expected = [(24, 25, 50 * HOUR), (49, 50, 75 * HOUR), (74, 75, None)]
    assert folds == [Fold(until * HOUR, start * HOUR, end) for until, start, end in expected]


@pytest.mark.parametrize(("date", "side"), [("2003-06-02", "training"), ("2004-01-01", "test")])
def test_an_empty_side_gives_the_range_and_the_cure(date, side):
    with pytest.raises(
        WorldchatError, match=f"{side} side empty.*2003-06-01 00:00:00 to 2003-06-05 03:00:00.*auto"
    ):
        split_by_time(JUNE + np.arange(100) * HOUR, date)


def test_folds_can_start_at_dates():
    time = JUNE + np.arange(-100, 100) * HOUR
    assert split_by_time(time, "2003-06-01", "1h", ["2003-06-02"]).folds == [
        Fold(JUNE - HOUR, JUNE, JUNE + 24 * HOUR),
        Fold(JUNE + 23 * HOUR, JUNE + 24 * HOUR, None),
    ]
    for outside in ("2003-05-31", "2004-01-01"):
        with pytest.raises(WorldchatError, match="a fold without messages"):
            split_by_time(time, "2003-06-01", "1h", [outside])
