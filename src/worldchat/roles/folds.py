"""Stratified folds that keep each group whole. Both tasks and all methods share them."""

import warnings

import numpy as np

from worldchat.roles.examples import Examples


def assign_folds(examples: Examples, count: int, seed: int) -> np.ndarray:
    """Each conversation's fold, or -1 on the test side. A single group has to be cut after all."""
    training = np.flatnonzero(~examples.test)
    fold = np.where(examples.test, -1, 0)
    if len(training) < 2:
        return fold
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    group = examples.group[training] if np.ptp(examples.group[training]) else training
    count = min(count, len(np.unique(group)))
    opening_role = examples.labels["role"][np.searchsorted(examples.home, training)]
    activity = examples.labels["activity"][training]
    _, strata, sizes = np.unique(np.where(activity != "", activity, opening_role), False, True, True)
    splitter = StratifiedGroupKFold if sizes.max() >= count else GroupKFold
    with warnings.catch_warnings(action="ignore"):  # about classes rarer than the folds are many
        for number, (_, held) in enumerate(
            splitter(count, shuffle=True, random_state=seed).split(training, strata, group)
        ):
            fold[training[held]] = number
    return fold
