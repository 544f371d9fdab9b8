"""First guesses without labels: each role is a description, whose lines in starter.yaml are model-written."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import yaml

from worldchat.config.tasks import PAPER_TAXONOMY
from worldchat.corpus.messages import texts_of
from worldchat.corpus.terms import tally
from worldchat.descriptions.scorer import MATCH, Scorer
from worldchat.roles.scheme import OTHER, Scheme
from worldchat.roles.talks import Talks

_CASTS = {kind.activity: kind.roles for kind in PAPER_TAXONOMY if kind.activity != OTHER}
_ROLES = [role for cast in _CASTS.values() for role in cast]
# For each name of a task, how much a match with each role's description counts for it.
_COUNTS_FOR = {
    "activity": {activity: 0.5 * np.isin(_ROLES, cast) for activity, cast in _CASTS.items()},
    "role": dict(zip(_ROLES, 0.7 * np.eye(len(_ROLES)), strict=True)),
}
# What `other` starts with, so that one weak match does not make an activity.
_HEAD_START = {"activity": 1.3, "role": 0.5}


def knows(scheme: Scheme, task: str) -> bool:
    """Whether any of the task's names is described."""
    return not _COUNTS_FOR[task].keys().isdisjoint(scheme.names[task])


def starter_scores(talks: Talks, scheme: Scheme, task: str, item: np.ndarray | None = None) -> np.ndarray:
    """Items by the scheme's names. `item` gives each message another one than the task's."""
    item, names = talks.items(task)[0] if item is None else item, scheme.names[task]
    weights = np.column_stack([_COUNTS_FOR[task].get(name, np.zeros(len(_ROLES))) for name in names])
    total = (
        tally(item, np.arange(len(item)), (item.max(initial=-1) + 1, len(item))) @ _matches(talks) @ weights
    )
    # Long talk matches by chance, so only the balance among the names keeps growing in meaning.
    total /= np.sqrt(1 + total.sum(axis=1, keepdims=True) / 8)
    return total + _HEAD_START[task] * (np.array(names) == OTHER)


@lru_cache(1)
def _matches(talks: Talks) -> np.ndarray:
    """Messages by roles: how far each is beyond a match. It goes by spelling, so that roles need no download."""
    distinct: dict[str, int] = {}
    text = [distinct.setdefault(line, len(distinct)) for line in texts_of(talks.messages).read()]
    return np.maximum(_scorer().scores([*distinct], None) - MATCH, 0)[text]


@cache
def _scorer() -> Scorer:
    written = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    lines = {role: [line.strip() for line in written[role].split("|")] for role in _ROLES}
    others = {role: [line for other in lines if other != role for line in lines[other]] for role in lines}
    return Scorer.learn({role: {"sounds_like": lines[role], "unlike": others[role]} for role in lines}, None)
