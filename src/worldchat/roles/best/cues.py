"""Scores from the cue phrases in cues.yaml, which are model-written and unvalidated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import yaml

from worldchat.conversations.names import TOKENISER
from worldchat.corpus.terms import tally
from worldchat.corpus.tokenisers import TOKENISERS
from worldchat.corpus.words import Vocabulary, Words
from worldchat.roles.scheme import OTHER, TASKS, Scheme
from worldchat.roles.talks import Talks, with_values

CUE_FILE = files("worldchat.roles.best") / "cues.yaml"
_STRENGTH = {"strong": 2.0, "weak": 0.8}
# What `other` starts with, so that one weak cue does not make an activity.
_HEAD_START = {"activity": 1.3, "role": 0.5}
_SHARE_OF_ROLE_IN_ACTIVITY = 0.7


@dataclass(frozen=True)
class CuePhrases:
    """The phrases as a tree of words. Node 0 is the root, and also stands for no match."""

    words: Vocabulary
    children: np.ndarray
    """Nodes by words, which count from 1."""
    weights: dict[str, dict[str, np.ndarray]]
    """For each task and name, the weight of the phrase that ends at each node."""

    def matches(self, said: Words, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Messages and the nodes that they reach, for phrases of one length after the other."""
        word = np.insert(numbers[said.flat], said.offsets[1:] - said.offsets[0], 0)
        message = np.repeat(np.arange(len(said)), said.lengths + 1)
        place, node = np.flatnonzero(word), np.zeros(1, np.int32)
        while len(place):
            node = self.children[node, word[place]]
            place, node = place[node > 0] + 1, node[node > 0]
            yield message[place], node


@cache
def starter_cues() -> CuePhrases:
    words: dict[str, int] = {}
    edges: dict[tuple[int, int], int] = {}
    ends = []
    for activity, kind in yaml.load(CUE_FILE.read_bytes(), yaml.BaseLoader).items():
        for name, strengths in kind.items():
            for strength, phrases in strengths.items():
                for phrase in phrases.split(","):
                    node = 0
                    for word in TOKENISERS[TOKENISER](phrase):
                        edge = node, words.setdefault(word, len(words) + 1)
                        node = edges.setdefault(edge, len(edges) + 1)
                    share = 1 if name == "topic" else _SHARE_OF_ROLE_IN_ACTIVITY
                    ends.append(("activity", activity, node, _STRENGTH[strength] * share))
                    if name != "topic":
                        ends.append(("role", name, node, _STRENGTH[strength]))
    children = np.zeros((len(edges) + 1, len(words) + 1), np.int16)
    children[tuple(np.array([*edges]).T)] = [*edges.values()]
    weights: dict[str, dict[str, np.ndarray]] = {task: {} for task in TASKS}
    for task, name, node, weight in ends:
        by_node = weights[task].setdefault(name, np.zeros(len(children)))
        by_node[node] = max(by_node[node], weight)
    return CuePhrases(Vocabulary.of([*words]), children, weights)


def knows(scheme: Scheme, task: str) -> bool:
    """Whether there are cues for any of the task's names."""
    return bool((set(scheme.names[task]) - {OTHER}) & set(starter_cues().weights[task]))


def cue_scores(talks: Talks, scheme: Scheme, tasks: Sequence[str] = TASKS) -> dict[str, np.ndarray]:
    """For each task, items by the scheme's names. A repeated phrase counts less each time."""
    cues, said = starter_cues(), talks.messages.words[TOKENISER]
    nodes, nothing = len(cues.children), np.zeros(0, np.int64)
    found = [(nothing, nothing), *cues.matches(said, _cue_numbers(said.vocabulary))]
    message, node = map(np.concatenate, zip(*found, strict=True))
    scores = {}
    for task in tasks:
        item, home = talks.items(task)
        counts = tally(item[message], node, (len(home), nodes))
        names = scheme.names[task]
        weights = np.column_stack([cues.weights[task].get(name, np.zeros(nodes)) for name in names])
        total = with_values(counts, 1 + np.log(counts.data)) @ weights
        # Long talk meets cues by chance, so only the balance among them keeps growing in meaning.
        total /= np.sqrt(1 + total.sum(axis=1, keepdims=True) / 8)
        scores[task] = total + _HEAD_START[task] * (np.array(names) == OTHER)
    return scores


@lru_cache(maxsize=1)
def _cue_numbers(vocabulary: Vocabulary) -> np.ndarray:
    words = starter_cues().words
    return words.translate(np.arange(1, len(words) + 1, dtype=np.int32), vocabulary)
