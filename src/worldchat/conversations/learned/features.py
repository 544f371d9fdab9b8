"""The features of a message, and of a link between two, that the first pass ranks by."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from worldchat.conversations.audience import EVERYONE, LOCAL, NOBODY, PRIVATE, could_read_rows, distance
from worldchat.conversations.learned.context import Context, at
from worldchat.conversations.learned.lexicon import Bags, Lexicon, unit_rows
from worldchat.conversations.learned.links import Links
from worldchat.conversations.names import TOKENISER, word_ids
from worldchat.names import FULL, LOOSE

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
    """What each message of a context is about."""

    rare_words: sparse.csr_array
    """Weighted by their rarity in the context itself, which so suits any channel, at unit length."""
    weight: np.ndarray
    """The length before that scaling."""
    topic: np.ndarray
    direction: np.ndarray
    """`topic` at unit length."""
    cues: np.ndarray

    @classmethod
    def of(cls, context: Context, bags: Bags, lexicon: Lexicon) -> "Content":
        uses = bags.words.sum(axis=0)
        rare = (
            bags.words * np.log((len(context) + 50) / (uses + 1 + len(context) / 2000)).astype(np.float32)
        ).tocsr()
        weight = np.sqrt(rare.power(2).sum(axis=1))
        topic, cues = lexicon.read(bags, context.messages.words[TOKENISER].vocabulary)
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


def message_features(context: Context, bags: Bags, content: Content) -> np.ndarray:
    every, mentions, people, extra = context.every, context.mentions, context.people, context.messages.extra
    words = context.messages.words[TOKENISER]

    def holds(matrix: sparse.csr_array, word: str) -> np.ndarray:
        wanted = np.arange(matrix.shape[1]) == word_ids(words.vocabulary).get(word, -1)
        return matrix @ wanted.astype(np.float32)

    asks, commands, addressed = holds(bags.words, "?"), holds(bags.first, "!"), context.addressee != NOBODY
    previous = context.history(np.zeros(len(context))).before(np.zeros(len(context)), every)
    after_command = at(commands, previous) > 0
    theirs = context.said.before(context.addressee, every)
    neighbours = [*context.own, *context.calls, *context.own_calls, theirs]
    columns = [np.log1p(words.lengths), np.log1p(content.weight), asks, commands, holds(bags.words, "<link>")]
    columns += [addressed, mentions.leading, mentions.trust, mentions.match == FULL, mentions.match == LOOSE]
    columns += [mentions.second != NOBODY, context.arrived, context.by_rules == every, after_command]
    columns += [extra["reach"] == reach for reach in (LOCAL, EVERYONE, PRIVATE)]
    columns += [context.rows_apart(every, there) for there in neighbours]
    columns += [
        context.time_apart(every, there) for there in (*context.own, context.calls[0], theirs, previous)
    ]
    columns += [context.time_apart(every, np.maximum(every - 20, -1)), context.calls[0] > context.own[0]]
    columns += [addressed & (context.addressee == people[part]) for part in ("partner", "caller")]
    columns += [(people["partner"] == people["next partner"]) & (people["partner"] != NOBODY)]
    columns += [(people["caller"] == people["next caller"]) & (people["caller"] != NOBODY)]
    changes = addressed & (context.addressee != people["partner"])
    columns += _habits(context, [addressed, changes, asks, after_command])
    return np.ascontiguousarray(np.column_stack([columns_of(columns), content.cues]))


def _habits(context: Context, traits: list[np.ndarray]) -> list[np.ndarray]:
    """How many recent messages the speaker has, and each trait's share of them: helpers and bots stand out."""
    values = columns_of([np.ones(len(context)), *traits])
    total, there = values.copy(), context.every
    for _ in range(_HABIT_MESSAGES):
        there = at(context.own[0], there)
        there[context.every - there > 300] = -1
        total += values[there] * (there >= 0)[:, None]
    return [total[:, 0], *(total[:, 1:] / total[:, :1]).T]


def link_features(context: Context, content: Content, links: Links) -> np.ndarray:
    """A link of a message to itself has only its first features; the message's own speak for it."""
    i, j = links.message, links.candidate
    messages, extra, people = context.messages, context.messages.extra, context.people
    unheard = ~could_read_rows(messages, i, j, context.radius)
    same_channel = extra["channel"][i] == extra["channel"][j]
    overlap = (content.rare_words[i] * content.rare_words[j]).sum(axis=1)
    never = len(context)
    next_own, next_call = (np.where(there < 0, never, there) for there in (context.own[1], context.calls[1]))

    columns = [i == j, (context.by_rules[i] == context.by_rules[j]) & ((i != j) | (context.by_rules[i] == i))]
    columns += [context.rows_apart(i, j), context.time_apart(i, j), i - j == 1, unheard, ~same_channel]
    columns += [np.log1p(np.nan_to_num(distance(messages, i, j) / max(context.radius, 1e-9)).clip(max=100))]
    columns += [next_own[j] >= i, np.append(next_own, never)[next_own[j]] >= i, next_call[j] < i]
    columns += [context.own[0][i] > j, context.calls[0][i] == j, context.calls[0][i] > j]
    columns += [np.sqrt(overlap), np.log1p(overlap * content.weight[i] * content.weight[j] / 10)]
    columns += [products(content.direction, i, content.direction, j)]
    own = {part: np.where(players == NOBODY, -2, players)[i] for part, players in people.items()}
    other = {part: players[j] for part, players in people.items()}
    columns += [own[here] == other[there] for here, there in _SAME_PLAYER]
    features = columns_of(columns)
    features[i == j, 2:] = 0
    return features
