"""What a sentence encoder adds: words that mean the same share their evidence.

It encodes the vocabulary, not the messages, and what is learnt from the vectors is folded into the words' weights.
So its cost does not grow with the logs, and a stored model scores without it.
"""

from typing import TYPE_CHECKING

import numpy as np

from worldchat.detection.models.best.cues import CUES
from worldchat.measures.ranking import Ranking

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A word that makes up this share of all counts half, as in Arora, Liang and Ma's sentence vectors.
_COMMON = 0.01
_PENALTY = 300
_SHARES = (0.35, 0.7)
_LEAST_GAIN = 0.002


def weights_from_meaning(
    design: "csr_array", truth: np.ndarray, folds: list[slice], fitted: np.ndarray, vectors: np.ndarray
) -> np.ndarray:
    """What to add to `fitted`, by fold, word and cue. The words are the first columns of `design`.

    It is a ridge regression on the sum of a message's word vectors, times the share of it that does best
    out of fold. For an activity that it does not help, that share is 0.
    """
    said = design[:, : len(vectors)]
    uses = said.sum(axis=0)
    vectors = (vectors - vectors.mean(axis=0)) * (_COMMON / (_COMMON + uses / uses.sum()))[:, None]
    centre = uses @ vectors / len(truth)
    centred = (said[fold] @ vectors - centre for fold in folds)
    grams = np.stack([own.T @ own for own in centred])
    penalty = np.eye(len(centre)) * (_PENALTY * np.trace(grams.sum(axis=0)) / len(truth) + 1e-6)
    added = np.zeros((len(folds), len(vectors), truth.shape[1]), np.float32)
    plain, extra = np.zeros((2, *truth.shape))
    for number, fold in enumerate(folds):
        others = np.delete(np.arange(len(truth)), fold)
        rate = (truth[others].sum(axis=0) + 0.5) / (len(others) + 1)
        moments = vectors.T @ (said[others].T @ (truth[others] - rate))
        slopes = np.linalg.solve(grams.sum(axis=0) - grams[number] + penalty, moments)
        # From probabilities to log-odds.
        added[number] = vectors @ slopes / (rate * (1 - rate))
        plain[fold], extra[fold] = design[fold] @ fitted[number], said[fold] @ added[number]
        for scores, mean in (
            (plain, design.mean(axis=0) @ fitted[number]),
            (extra, uses @ added[number] / len(truth)),
        ):
            scores[fold] -= mean
    for start in range(0, truth.shape[1], len(CUES)):
        cues = slice(start, start + len(CUES))
        aucs = {
            share: _mean_auc(plain[:, cues] + share * extra[:, cues], truth[:, cues])
            for share in (0, *_SHARES)
        }
        aucs[0] += _LEAST_GAIN
        added[..., cues] *= max(aucs, key=aucs.__getitem__)
    return added


def _mean_auc(scores: np.ndarray, truth: np.ndarray) -> float:
    aucs = [
        Ranking.of(*own).auc for own in zip(scores.T, truth.T, strict=True) if 0 < own[1].sum() < len(truth)
    ]
    return float(np.mean(aucs)) if aucs else 0.5
