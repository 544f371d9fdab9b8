"""The second pass's features: how a link fits the conversations that the first pass found."""

import numpy as np

from worldchat.conversations.learned.context import Context, at
from worldchat.conversations.learned.features import Content, columns_of, products
from worldchat.conversations.learned.lexicon import unit_rows
from worldchat.conversations.learned.links import Links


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
    for there in (i, context.own[1][i], context.calls[1][i]):
        columns += [products(content.direction, there, topic, latest) * (there >= 0) * (latest >= 0)]
    columns += [(content.rare_words[i] * content.rare_words[thread]).sum(axis=1) * (thread >= 0)]
    columns += _words_met(context, content, threads, i, thread)

    # The speaker's own thread so far: one that nobody has answered is often asked again.
    own = context.own[0][i]
    columns += [
        (own >= 0) & (context.speaker[threads[own]] == context.speaker[i]),
        (own >= 0) & (threads[own] == thread),
    ]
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
    keys, first = np.unique(
        np.append(threads[said.row] * size + said.col, np.iinfo(np.int64).max), return_index=True
    )
    wanted = thread[asked.row] * size + asked.col
    place = np.searchsorted(keys, wanted)
    met = (keys[place] == wanted) & (np.append(said.row, 0)[first[place]] < messages[asked.row])
    rarest = np.zeros(len(messages), np.float32)
    np.maximum.at(rarest, asked.row[met], asked.data[met])
    return [
        np.bincount(asked.row[met], asked.data[met] ** 2, len(messages)),
        rarest * content.weight[messages],
    ]
