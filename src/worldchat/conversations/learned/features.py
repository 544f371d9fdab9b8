"""The features of a message, and of a link between two, that the first pass ranks by.

A lexicon holds what the training chat says about words: their topics, and the kind of turn that they mark.
The second pass adds how a link fits the conversations that the first found.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from worldchat.conversations.audience import EVERYONE, LOCAL, NOBODY, PRIVATE, could_read_rows, distance
from worldchat.conversations.learned.context import Context, Links, at
from worldchat.conversations.names import TOKENISER, word_ids
from worldchat.corpus import ragged
from worldchat.corpus.terms import ridge, tally, unit_rows
from worldchat.corpus.words import Vocabulary
from worldchat.names import FULL, LOOSE

_TOPICS = 48
_FEWEST_USES = 3
_CUE_WORDS = 1500
_CUE_PENALTY = 16.0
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
_CHUNK = 1 << 11


@dataclass(frozen=True)
class Lexicon:
    words: list[str]
    topics: np.ndarray
    """A vector for each word, longer for rarer ones, from the conversations that it occurs in."""
    cues: np.ndarray
    """For each word, then for each as a message's first, what it says about each kind of turn."""


def fit_lexicon(contexts: list[Context], turns: np.ndarray, usable: np.ndarray, seed: int) -> Lexicon:
    """From the `usable` ones of all their messages. `turns` has a column for each kind, NaN where unlabelled."""
    words = sparse.vstack([context.words for context in contexts], "csr")[usable]
    first = sparse.vstack([context.first_words for context in contexts], "csr")[usable]
    rough = np.concatenate([context.by_rules * len(contexts) + n for n, context in enumerate(contexts)])
    uses, vocabulary = words.sum(axis=0), contexts[0].messages.words[TOKENISER].vocabulary
    chosen = np.argsort(-uses, kind="stable")[: (uses >= _FEWEST_USES).sum()]
    words, first, turns = words[:, chosen], first[:, chosen], turns[usable]
    labelled = np.flatnonzero(~np.isnan(turns[:, 0]))
    inputs = _cue_inputs(words[labelled], first[labelled]).astype(np.float64)
    cues = ridge(inputs, turns[labelled], _CUE_PENALTY, steps=40).astype(np.float32)
    return Lexicon([vocabulary[word] for word in chosen], _topics(words, rough[usable], seed), cues)


def _cue_inputs(words: sparse.csr_array, first: sparse.csr_array) -> sparse.csr_array:
    weight = 1 / np.sqrt(np.maximum(words.sum(axis=1), 1))
    return sparse.hstack([words[:, :_CUE_WORDS] * weight[:, None], first[:, :_CUE_WORDS] * 0.5], format="csr")


def _topics(words: sparse.csr_array, conversation: np.ndarray, seed: int) -> np.ndarray:
    """Latent semantic analysis, by subspace iteration, which also copes with a handful of words."""
    document = np.unique(conversation, return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(document), np.float32), (document, np.arange(len(document)))))
    counts = (members @ words).sign()
    idf = np.log((1 + counts.shape[0]) / (1 + counts.sum(axis=0))).astype(np.float32)
    weighted = counts * idf
    weighted = (weighted / np.sqrt(1 + weighted.power(2).sum(axis=1))[:, None]).tocsr()
    basis = np.random.default_rng(seed).standard_normal((words.shape[1], _TOPICS + 1), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(weighted.T @ (weighted @ basis))[0]
    # The first direction only says how common a word is.
    return (unit_rows(basis[:, 1:]) * idf[:, None] ** 2).astype(np.float32)


class Content:
    """What each message of a context is about."""

    def __init__(self, context: Context, lexicon: Lexicon) -> None:
        uses = context.words.sum(axis=0)
        idf = np.log((len(context) + 50) / (uses + 1 + len(context) / 2000)).astype(np.float32)
        rare = (context.words * idf).tocsr()
        self.weight = np.sqrt(rare.power(2).sum(axis=1))
        self.rare_words = (rare / np.maximum(self.weight, 1e-6)[:, None]).tocsr()
        """Weighted by their idf in the context itself, which so suits any channel, and divided by `weight`."""
        vocabulary, known = context.messages.words[TOKENISER].vocabulary, len(lexicon.words)
        ids = Vocabulary.of(lexicon.words).translate(np.arange(1, known + 1), vocabulary) - 1
        columns = tally(np.arange(len(ids)), ids, (len(ids), known)).astype(np.float32)
        words = context.words @ columns
        self.topic = words @ lexicon.topics
        self.direction = unit_rows(self.topic)
        self.cues = _cue_inputs(words, context.first_words @ columns) @ lexicon.cues


def columns_of(columns: list[np.ndarray]) -> np.ndarray:
    """Side by side. It turns them a few rows at a time, which stay in the processor's cache."""
    matrix = np.empty((len(columns[0]), len(columns)), np.float32)
    for rows in ragged.parts(len(matrix), _CHUNK):
        matrix[rows] = np.array([column[rows] for column in columns], np.float32).T
    return matrix


def products(left: np.ndarray, rows: np.ndarray, right: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
    """left[rows[k]] . right[other_rows[k]] for each k, without holding all those vectors at once."""
    chunks = ragged.parts(len(rows), _CHUNK)
    return np.concatenate([np.einsum("ij,ij->i", left[rows[at]], right[other_rows[at]]) for at in chunks])


def message_features(context: Context, content: Content) -> np.ndarray:
    every, mentions, people, extra = context.every, context.mentions, context.people, context.messages.extra
    words = context.messages.words[TOKENISER]

    def holds(matrix: sparse.csr_array, word: str) -> np.ndarray:
        wanted = np.arange(matrix.shape[1]) == word_ids(words.vocabulary).get(word, -1)
        return matrix @ wanted.astype(np.float32)

    asks, links = holds(context.words, "?"), holds(context.words, "<link>")
    commands, addressed = holds(context.first_words, "!"), context.addressee != NOBODY
    previous = np.where(np.diff(context.messages.world, prepend=-1) == 0, every - 1, -1)
    after_command = at(commands, previous) > 0
    neighbours = [*context.turns, *context.calls, *context.calls_made, context.theirs]
    columns = [np.log1p(words.lengths), np.log1p(content.weight), asks, commands, links]
    columns += [addressed, mentions.leading, mentions.trust, mentions.match == FULL, mentions.match == LOOSE]
    columns += [mentions.second != NOBODY, context.arrived, context.by_rules == every, after_command]
    columns += [extra["reach"] == reach for reach in (LOCAL, EVERYONE, PRIVATE)]
    columns += [context.rows_apart(every, there) for there in neighbours]
    timed = [*context.turns, context.calls[0], context.theirs, previous, np.maximum(every - 20, -1)]
    columns += [context.time_apart(every, there) for there in timed]
    columns += [context.calls[0] > context.turns[0]]
    columns += [addressed & (context.addressee == people[part]) for part in ("partner", "caller")]
    columns += [(people["partner"] == people["next partner"]) & (people["partner"] != NOBODY)]
    columns += [(people["caller"] == people["next caller"]) & (people["caller"] != NOBODY)]
    changes = addressed & (context.addressee != people["partner"])
    columns += _habits(context, [addressed, changes, asks, after_command])
    return columns_of([*columns, *content.cues.T])


def _habits(context: Context, traits: list[np.ndarray]) -> list[np.ndarray]:
    """How many recent messages the speaker has, and each trait's share of them: helpers and bots stand out."""
    values = columns_of([np.ones(len(context)), *traits])
    total, there = values.copy(), context.every
    for _ in range(_HABIT_MESSAGES):
        there = at(context.turns[0], there)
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
    next_turn, next_call = (
        np.where(there < 0, never, there) for there in (context.turns[1], context.calls[1])
    )

    columns = [i == j, (context.by_rules[i] == context.by_rules[j]) & ((i != j) | (context.by_rules[i] == i))]
    columns += [context.rows_apart(i, j), context.time_apart(i, j), i - j == 1, unheard, ~same_channel]
    columns += [np.log1p(np.nan_to_num(distance(messages, i, j) / max(context.radius, 1e-9)).clip(max=100))]
    columns += [next_turn[j] >= i, np.append(next_turn, never)[next_turn[j]] >= i, next_call[j] < i]
    columns += [context.turns[0][i] > j, context.calls[0][i] == j, context.calls[0][i] > j]
    columns += [np.sqrt(overlap), np.log1p(overlap * content.weight[i] * content.weight[j] / 10)]
    columns += [products(content.direction, i, content.direction, j)]
    mine = {part: np.where(players == NOBODY, -2, players)[i] for part, players in people.items()}
    other = {part: players[j] for part, players in people.items()}
    columns += [mine[here] == other[there] for here, there in _SAME_PLAYER]
    features = columns_of(columns)
    features[i == j, 2:] = 0
    return features


def thread_features(context: Context, content: Content, links: Links, probability: np.ndarray) -> np.ndarray:
    """A thread is a conversation of the first pass, numbered by its first message."""
    i, j, every, people = links.message, links.candidate, context.every, context.people
    decoded = every.tolist()
    links.decode(probability, decoded, range(len(context)))
    threads = np.array(decoded)
    thread = np.where(i == j, -1, threads[j])
    by_thread = np.unique(i * (len(context) + 1) + thread + 1, return_inverse=True)[1]
    support = np.bincount(by_thread, probability)[by_thread]
    opening = probability[links.offsets[:-1]]
    certainty = np.maximum.reduceat(support, links.offsets[:-1])
    answers = np.where((i != j) & (context.speaker[i] != context.speaker[j]), probability, 0)
    answered_before = _running(answers, j) - answers
    columns = [np.log(probability + 1e-4), probability, np.log(support + 1e-4), support, certainty[i]]
    columns += [np.log(opening[i] + 1e-4), opening[j], certainty[j], answered_before]
    columns += [np.bincount(j, answers)[j] - answered_before - answers, np.bincount(j, answers)[i]]

    # The thread as it stood before the message.
    latest = context.history(threads).before(thread, i)
    players = int(max(context.speaker.max(), context.addressee.max())) + 1
    members = context.history(threads * players + context.speaker)
    joins = members.before(threads * players + context.speaker, every) < 0
    sizes = np.log1p(_running(np.column_stack([np.ones(len(context)), joins]), threads))
    columns += [context.rows_apart(i, latest), context.time_apart(i, latest), context.time_apart(i, thread)]
    columns += [latest == j, thread == j, *(sizes[latest] * (latest >= 0)[:, None]).T]
    columns += [at(people[part], latest) == context.speaker[i] for part in ("speaker", "addressee")]
    columns += [at(context.speaker, thread) == context.speaker[j]]
    for part in ("speaker", "addressee", "next partner", "next caller"):
        player = people[part][i]
        known = (thread >= 0) & (player >= 0)
        spoke = members.before(np.where(known, thread * players + player, -1), i)
        columns += [context.rows_apart(i, spoke), known & (player == context.speaker[thread])]
        columns += [(spoke >= 0) & (spoke == context.said.before(player, i))]

    # Whether these two players address each other, earlier or later.
    exchanges = context.history(
        np.where(context.addressee >= 0, context.speaker * np.int64(players) + context.addressee, -1)
    )
    for one, other in ((i, j), (j, i)):
        pair = context.speaker[one] * np.int64(players) + context.speaker[other]
        columns += [context.rows_apart(i, find(pair, i)) for find in (exchanges.before, exchanges.after)]

    # What the thread was about, against the message and what its speaker says and is told next.
    topic = unit_rows(_running(content.topic, threads))
    for there in (i, context.turns[1][i], context.calls[1][i]):
        columns += [products(content.direction, there, topic, latest) * (there >= 0) * (latest >= 0)]
    columns += [(content.rare_words[i] * content.rare_words[thread]).sum(axis=1) * (thread >= 0)]
    columns += _words_met(context, content, threads, i, thread)

    # The speaker's own thread so far: one that nobody has answered is often asked again.
    previous = context.turns[0][i]
    columns += [at(context.speaker[threads], previous) == context.speaker[i]]
    columns += [(previous >= 0) & (threads[previous] == thread)]
    return columns_of(columns)


def _running(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """For each row, the sum of the rows with its key up to and including itself."""
    order = np.argsort(keys, kind="stable")
    total = np.cumsum(values[order], axis=0, dtype=np.float64)
    first = np.searchsorted(keys[order], keys[order])
    running = np.empty(values.shape, np.float32)
    running[order] = total - total[first] + values[order][first]
    return running


def _words_met(
    context: Context, content: Content, threads: np.ndarray, messages: np.ndarray, thread: np.ndarray
) -> list[np.ndarray]:
    """How much of each message's weight lies in words that the thread had used, and the rarest of them."""
    said, asked = content.rare_words.tocoo(), content.rare_words[messages].tocoo()
    size = np.int64(said.shape[1])
    keys, first = np.unique(threads[said.row] * size + said.col, return_index=True)
    place = ragged.find(keys, thread[asked.row] * size + asked.col)
    met = (place >= 0) & (said.row[first[place]] < messages[asked.row])
    rarest = np.zeros(len(messages), np.float32)
    np.maximum.at(rarest, asked.row[met], asked.data[met])
    return [
        np.bincount(asked.row[met], asked.data[met] ** 2, len(messages)),
        rarest * content.weight[messages],
    ]
