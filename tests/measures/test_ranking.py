import itertools

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from worldchat.measures.ranking import Ranking


def sample(seed, size=300):
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.2
    return (random.normal(size=size) + labels).round(seed % 3), labels, random.integers(7, size=size)


@pytest.mark.parametrize("seed", range(9))
def test_figures_equal_scikit_learns(seed):
    scores, labels, blocks = sample(seed)
    ranking = Ranking.of(scores, labels, blocks)
    assert ranking.auc == pytest.approx(roc_auc_score(labels, scores))
    assert ranking.average_precision == pytest.approx(average_precision_score(labels, scores))
    rates = np.linspace(0.001, 0.999, 37)
    assert ranking.true_positive_rate(rates) == pytest.approx(
        np.interp(rates, *roc_curve(labels, scores)[:2])
    )


def test_weighting_blocks_equals_weighting_their_items():
    scores, labels, blocks = sample(1)
    ranking, times = Ranking.of(scores, labels, blocks), np.array([0, 2, 1, 3, 0, 1, 1])
    pairs = (times @ ranking.positives) * (times @ ranking.negatives)
    expected = roc_auc_score(labels, scores, sample_weight=times[blocks])
    assert times @ ranking.wins @ times / pairs == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 2, 3, 5, 6, 10])
def test_precision_is_the_mean_over_all_orders_of_ties(k):
    scores, labels = np.array([3.0, 2, 2, 2, 1, 1]), np.array([0, 1, 1, 0, 1, 0], bool)
    orders = [sorted(order, key=lambda i: -scores[i]) for order in itertools.permutations(range(6))]
    expected = np.mean([labels[order[:k]].sum() / k for order in orders])
    assert Ranking.of(scores, labels).precision_at(k) == pytest.approx(expected)


def test_sums_that_differ_by_rounding_are_ties():
    labels = np.array([True, False])
    assert Ranking.of(np.array([0.1 + 0.2, 0.3]), labels).auc == 0.5
    assert Ranking.of(np.array([0.3 + 1e-7, 0.3]), labels).auc == 1
