"""The features of a message, and of a link between two, that the first pass ranks by."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from worldchat.conversations.audience import EVERYONE, LOCAL, NOBODY, PRIVATE, SAME_CHANNEL
from worldchat.conversations.learned.lexicon import Bags, Lexicon, unit_rows
from worldchat.conversations.learned.links import Links
from worldchat.conversations.learned.scene import Scene, at
from worldchat.conversations.names import FULL, LOOSE, TOKENISER, word_ids

# Is this player of the message the same as that one of the candidate?
_SAME_PLAYER = [
    *((part, "speaker") for part in ("speaker", "addressee", "named", "second", "partner", "caller")),
    *(("speaker", part) for part in ("addressee", "named", "second", "partner", "caller")),
    *((part, part) for part in ("addressee", "partner", "caller", "next partner", "next caller")),
    ("next partner", "speaker"),
    ("next caller", "speaker"),
    ("speaker", "next partner"),
    ("speaker", "next caller"),
    ("partner", "addressee"),
    ("next partner", "addressee"),
    ("addressee", "partner"),
]
_HABIT_MESSAGES = 6
_CHUNK = 1 << 13


@dataclass(frozen=True)
class Content:
    """What each message of a scene is about."""

    rare_words: sparse.csr_array
    """Weighted by their rarity in the scene itself, which so suits any channel, at unit length."""
    weight: np.ndarray
    """The length before that scaling."""
    topic: np.ndarray
    direction: np.ndarray
    """`topic` at unit length."""
    cues: np.ndarray

    @classmethod
    def of(cls, scene: Scene, bags: Bags, lexicon: Lexicon) -> "Content":
        uses = bags.words.sum(axis=0)
        rare = (
            bags.words * np.log((len(scene) + 50) / (uses + 1 + len(scene) / 2000)).astype(np.float32)
        ).tocsr()
        weight = np.sqrt(rare.power(2).sum(axis=1))
        topic, cues = lexicon.read(bags, scene.messages.words[TOKENISER].vocabulary)
        return cls((rare / np.maximum(weight, 1e-6)[:, None]).tocsr(), weight, topic, unit_rows(topic), cues)


def columns_of(columns: list[np.ndarray]) -> np.ndarray:
    return np.array(columns, np.float32).T


def products(left: np.ndarray, rows: np.ndarray, right: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
    """left[rows[k]] . right[other_rows[k]] for each k, without holding all those vectors at once."""
    result = np.zeros(len(rows), np.float32)
    for start in range(0, len(rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        result[chunk] = np.einsum("ij,ij->i", left[rows[chunk]], right[other_rows[chunk]])
    return result


def message_features(scene: Scene, bags: Bags, content: Content) -> np.ndarray:
    every, mentions, people, extra = scene.every, scene.mentions, scene.people, scene.messages.extra
    words = scene.messages.words[TOKENISER]

    def holds(matrix: sparse.csr_array, word: str) -> np.ndarray:
        wanted = np.arange(matrix.shape[1]) == word_ids(words.vocabulary).get(word, -1)
        return matrix @ wanted.astype(np.float32)

    asks, commands, addressed = holds(bags.words, "?"), holds(bags.first, "!"), scene.addressee != NOBODY
    previous = scene.history(np.zeros(len(scene))).before(np.zeros(len(scene)), every)
    after_command = at(commands, previous) > 0
    theirs = scene.said.before(scene.addressee, every)
    neighbours = [*scene.own, *scene.calls, *scene.own_calls, theirs]
    columns = [np.log1p(words.lengths), np.log1p(content.weight), asks, commands, holds(bags.words, "<link>")]
    columns += [addressed, mentions.leading, mentions.trust, mentions.match == FULL, mentions.match == LOOSE]
    columns += [mentions.second != NOBODY, scene.arrived, scene.by_rules == every, after_command]
    columns += [extra["reach"] == reach for reach in (LOCAL, EVERYONE, PRIVATE)]
    columns += [scene.rows_apart(every, there) for there in neighbours]
    columns += [scene.time_apart(every, there) for there in (*scene.own, scene.calls[0], theirs, previous)]
    columns += [scene.time_apart(every, np.maximum(every - 20, -1)), scene.calls[0] > scene.own[0]]
    columns += [addressed & (scene.addressee == people[part]) for part in ("partner", "caller")]
    columns += [(people["partner"] == people["next partner"]) & (people["partner"] != NOBODY)]
    columns += [(people["caller"] == people["next caller"]) & (people["caller"] != NOBODY)]
    changes = addressed & (scene.addressee != people["partner"])
    columns += _habits(scene, [addressed, changes, asks, after_command])
    return np.ascontiguousarray(np.column_stack([columns_of(columns), content.cues]))


def _habits(scene: Scene, traits: list[np.ndarray]) -> list[np.ndarray]:
    """How many recent messages the speaker has, and each trait's share of them: helpers and bots stand out."""
    values = columns_of([np.ones(len(scene)), *traits])
    total, there = values.copy(), scene.every
    for _ in range(_HABIT_MESSAGES):
        there = at(scene.own[0], there)
        there[scene.every - there > 300] = -1
        total += values[there] * (there >= 0)[:, None]
    return [total[:, 0], *(total[:, 1:] / total[:, :1]).T]


def link_features(scene: Scene, content: Content, links: Links) -> np.ndarray:
    """A link of a message to itself has only its first features; the message's own speak for it."""
    i, j = links.message, links.candidate
    messages, extra, people = scene.messages, scene.messages.extra, scene.people
    x, y = messages.x.astype(np.float64), messages.y.astype(np.float64)
    distance = np.hypot(x[i] - x[j], y[i] - y[j])
    reach, same_channel = extra["reach"][j], extra["channel"][i] == extra["channel"][j]
    party = (scene.speaker[i] == scene.speaker[j]) | (scene.speaker[i] == extra["recipient"][j])
    unheard = ((reach == LOCAL) & (distance > scene.radius)) | ((reach == SAME_CHANNEL) & ~same_channel)
    unheard |= (reach == PRIVATE) & ~party
    overlap = (content.rare_words[i] * content.rare_words[j]).sum(axis=1)
    never = len(scene)
    next_own, next_call = (np.where(there < 0, never, there) for there in (scene.own[1], scene.calls[1]))

    columns = [i == j, (scene.by_rules[i] == scene.by_rules[j]) & ((i != j) | (scene.by_rules[i] == i))]
    columns += [scene.rows_apart(i, j), scene.time_apart(i, j), i - j == 1, unheard, ~same_channel]
    columns += [np.log1p(np.nan_to_num(distance / max(scene.radius, 1e-9)).clip(max=100))]
    columns += [next_own[j] >= i, np.append(next_own, never)[next_own[j]] >= i, next_call[j] < i]
    columns += [scene.own[0][i] > j, scene.calls[0][i] == j, scene.calls[0][i] > j]
    columns += [np.sqrt(overlap), np.log1p(overlap * content.weight[i] * content.weight[j] / 10)]
    columns += [products(content.direction, i, content.direction, j)]
    own = {part: np.where(players == NOBODY, -2, players)[i] for part, players in people.items()}
    other = {part: players[j] for part, players in people.items()}
    columns += [own[here] == other[there] for here, there in _SAME_PLAYER]
    features = columns_of(columns)
    features[i == j, 2:] = 0
    return features
