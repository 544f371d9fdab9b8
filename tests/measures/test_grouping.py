from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.stats import entropy
from sklearn.metrics import cohen_kappa_score, mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from worldchat.measures.grouping import grouping_measures, nearest_found


def groups(labels):
    return [frozenset(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def test_an_example_worked_by_hand():
    reference, found = np.array([0, 0, 0, 1, 1, 2, 2, 3]), np.array([5, 5, 6, 6, 6, 7, 7, 8])
    measures = grouping_measures(reference, found, np.zeros(8))
    # The first group loses one of three; the second gains one of the six outside it.
    assert measures["p_miss"] == pytest.approx(3 / 8 * 1 / 3)
    assert measures["p_false_alarm"] == pytest.approx(2 / 8 * 1 / 6)
    assert measures["one_to_one"] == 7 / 8
    assert measures["exact_f"] == pytest.approx(1 / 3)
    assert nearest_found(reference, found).tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize("seed", range(30))
def test_every_measure_equals_a_plain_calculation(seed):
    random = np.random.default_rng(seed)
    size, cost = random.integers(12, 50), [0.5, 0.05, 0.9][seed % 3]
    world = random.integers(0, 2, size)
    reference = world * 100 + random.integers(0, 6, size)
    found = (
        np.where(random.random(size) < 0.6, reference // (1 + seed % 4 * 2), random.integers(0, 9, size)) * 2
        + world
    )
    measures = grouping_measures(reference, found, world, cost)

    miss = false_alarm = 0
    for r in groups(reference):
        rates = [(len(r - h) / len(r), len(h - r) / (size - len(r))) for h in groups(found)]
        nearest = min(rates, key=lambda rate: (round(cost * rate[0] + (1 - cost) * rate[1], 12), rate[0]))
        miss, false_alarm = miss + nearest[0] * len(r) / size, false_alarm + nearest[1] * len(r) / size
    table = contingency_matrix(reference, found)
    variation = entropy(table.sum(0)) + entropy(table.sum(1)) - 2 * mutual_info_score(reference, found)
    true, guessed = ({group for group in groups(labels) if len(group) > 1} for labels in (reference, found))
    a, b = np.array([(a, b) for a, b in combinations(range(size), 2) if world[a] == world[b]]).T
    assert measures == pytest.approx(
        {
            "p_miss": miss,
            "p_false_alarm": false_alarm,
            "one_to_one": table[linear_sum_assignment(table, maximize=True)].sum() / size,
            "vi_score": 1 - variation / np.log(size),
            "exact_f": 2 * len(true & guessed) / (len(true) + len(guessed)),
            "kappa": cohen_kappa_score(reference[a] == reference[b], found[a] == found[b]),
        }
    )


def test_what_one_message_cannot_show_is_missing():
    measures = grouping_measures(np.array([1]), np.array([2]), np.array([0]))
    assert [measures[name] for name in ("p_miss", "p_false_alarm", "one_to_one", "vi_score")] == [0, 0, 1, 1]
    assert np.isnan([measures["exact_f"], measures["kappa"]]).all()
