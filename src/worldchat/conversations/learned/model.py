"""The learned model: how it groups a chat, is stored, and is fitted to labelled conversations and reply links."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from worldchat.conversations.blocks import RowBlock, alone, blocks, surroundings
from worldchat.conversations.labels import Reference
from worldchat.conversations.learned import features
from worldchat.conversations.learned.context import Context, Links, at, possible_links
from worldchat.conversations.learned.features import Content, Lexicon, fit_lexicon
from worldchat.conversations.learned.network import CandidateLists, Network, fit_network, probabilities
from worldchat.corpus import ragged
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.times import microseconds

BLOCK, BEFORE, AFTER = 1 << 14, 400, 100
_TRUST_IN_RULES = 3.0
_MINUTE = microseconds("1min")
_MOST_BLOCKS = 12
_FIRST_WIDTHS, _FIRST_EPOCHS = (48,), 3
_SECOND_WIDTHS, _SECOND_EPOCHS = (96, 32), 4
_MESSAGES_FOR_A_NETWORK, _MOST_NETWORKS = 15_000, 4


@dataclass(frozen=True)
class Pass:
    """A context's links as one of the two passes sees them."""

    context: Context
    content: Content
    links: Links
    examples: CandidateLists

    @classmethod
    def first(cls, context: Context, lexicon: Lexicon) -> "Pass":
        content, links = Content(context, lexicon), possible_links(context)
        described = features.link_features(context, content, links)
        # Untrained, the network does what the rules do, so few labels cannot take it far from them.
        prior = _TRUST_IN_RULES * described[:, 1] - 0.5 * described[:, 2]
        messages = features.message_features(context, content)
        return cls(context, content, links, _examples(links, described, messages, prior))

    def second(self, network: Network) -> "Pass":
        probability = probabilities([network], self.examples)
        kept = self.links.shortlist(probability)
        links, probability = self.links[kept], probability[kept]
        threads = features.thread_features(self.context, self.content, links, probability)
        described = np.hstack([self.examples.links[kept], threads])
        examples = _examples(links, described, self.examples.messages, np.log(probability + 1e-6))
        return Pass(self.context, self.content, links, examples)


def _examples(links: Links, described: np.ndarray, messages: np.ndarray, prior: np.ndarray) -> CandidateLists:
    ends = np.column_stack([links.message, links.candidate])
    return CandidateLists(described, messages, ends, links.offsets, prior)


@dataclass(frozen=True)
class LinkModel:
    lexicon: Lexicon
    first: Network
    second: list[Network]
    tick: int
    """Networks that only saw stamps to the minute get all stamps to the minute."""

    def group(
        self, messages: Messages, radius: float, order: np.ndarray | None = None, threads: int = 1
    ) -> np.ndarray:
        """Each message's conversation. Rows not in `order` stand alone."""

        def rank(block: RowBlock) -> tuple[RowBlock, np.ndarray, Links, np.ndarray]:
            context = Context(messages[block.rows], radius, self.tick)
            second = Pass.first(context, self.lexicon).second(self.first)
            return block, context.position, second.links, probabilities(self.second, second.examples)

        found = alone(messages)
        every = blocks(messages, order, BLOCK, BEFORE, AFTER)
        waiting = (block for block in every if not messages.extra["notice"][block.rows].all())
        # Each block's sums are made by one thread, so that no result depends on how many there are.
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            while batch := list(islice(waiting, 8 * threads)):
                for block, position, links, probability in pool.map(rank, batch):
                    rows = block.rows[position]
                    conversation = found[rows].tolist()
                    core = range(*np.searchsorted(position, [block.core.start, block.core.stop]))
                    links.decode(probability, conversation, core)
                    found[rows] = conversation
        return found

    def save(self, folder: Path, method: str) -> None:
        networks = [self.first, *self.second]
        arrays = {"topics": self.lexicon.topics, "cues": self.lexicon.cues}
        for number, network in enumerate(networks):
            arrays[f"limits{number}"] = network.limits
            arrays |= {f"layer{number}-{depth}": layer for depth, layer in enumerate(network.layers)}
        about = {"method": method, "depths": [len(network.layers) for network in networks]}
        write_arrays(folder, arrays, about | {"tick": self.tick, "words": self.lexicon.words})

    @classmethod
    def load(cls, folder: Path) -> "LinkModel":
        arrays, about = read_arrays(folder)
        first, *second = (
            Network(arrays[f"limits{number}"], [arrays[f"layer{number}-{depth}"] for depth in range(depths)])
            for number, depths in enumerate(about["depths"])
        )
        return cls(Lexicon(about["words"], arrays["topics"], arrays["cues"]), first, second, about["tick"])


class _Labelled:
    """A context with its labels."""

    def __init__(
        self, labels: np.ndarray, first: np.ndarray, replies: np.ndarray, context: Context, block: RowBlock
    ) -> None:
        self.context, rows = context, block.rows[context.position]
        self.conversation = labels[rows].clip(-1)
        """-1 for a message without a training label."""
        self.withheld = labels[rows] == -2
        """Which messages have a label that is kept for judging. Nothing is fitted to them."""
        in_core = (context.position >= block.core.start) & (context.position < block.core.stop)
        self.asked = (self.conversation >= 0) & in_core
        """Which are examples. The others are context."""
        order = np.argsort(rows)
        ends = order[np.searchsorted(rows, replies[np.isin(replies, rows).all(axis=1)], sorter=order)]
        ends = ends[(self.conversation[ends[:, 0]] >= 0) & ~self.withheld[ends[:, 1]]]
        self.replies = ends @ [len(context), 1]
        """The known links, each as message * len(context) + candidate."""
        self.opens = at(first, self.conversation) == rows
        # The labels may begin in mid-conversation: then a link leads to a message without one.
        self.opens[ends[ends[:, 0] != ends[:, 1], 0]] = False


def train(
    messages: Messages, reference: Reference, chosen: np.ndarray, radius: float, seed: int, threads: int = 1
) -> LinkModel | None:
    """Learns from the `chosen` labelled messages. None where they offer no choice to learn from."""
    chosen = chosen & (reference.row >= 0)
    labels = np.full(len(messages), -1, np.int32)
    labels[reference.row[reference.row >= 0]] = -2
    labels[reference.row[chosen]] = reference.conversation[chosen]
    first = np.full(len(reference.names), len(messages))
    np.minimum.at(first, reference.conversation[chosen], reference.row[chosen])
    order = surroundings(messages, reference.row[chosen], BEFORE, AFTER)
    around = blocks(messages, order, BLOCK, BEFORE, AFTER)
    taught = (labels >= 0) & ~messages.extra["notice"]
    parts = [block for block in around if taught[block.rows[block.core]].any()]
    parts = sorted(parts, key=lambda block: -taught[block.rows[block.core]].sum())[:_MOST_BLOCKS]
    if not parts:
        return None
    tick = 1 if (messages.time[taught] % _MINUTE).any() else _MINUTE

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        contexts = list(pool.map(lambda block: Context(messages[block.rows], radius, tick), parts))
        taught_blocks = list(map(partial(_Labelled, labels, first, reference.replies), contexts, parts))
        usable = np.flatnonzero(~np.concatenate([each.withheld for each in taught_blocks]))
        lexicon = fit_lexicon(contexts, np.concatenate([*map(_turns, taught_blocks)]), usable, seed)
        passes = list(pool.map(lambda context: Pass.first(context, lexicon), contexts))
        if not (examples := _pooled(taught_blocks, passes)):
            return None
        network = fit_network(*examples, _FIRST_WIDTHS, _FIRST_EPOCHS, [seed])
        passes = list(pool.map(lambda first_pass: first_pass.second(network), passes))
        if not (examples := _pooled(taught_blocks, passes)):
            return None
        count = min(1 + int(chosen.sum()) // _MESSAGES_FOR_A_NETWORK, _MOST_NETWORKS)
        fit = partial(fit_network, *examples, _SECOND_WIDTHS, _SECOND_EPOCHS)
        return LinkModel(lexicon, network, [*pool.map(fit, [[seed, n + 1] for n in range(count)])], tick)


def _turns(labelled: _Labelled) -> np.ndarray:
    """The kinds of turn that words foretell: opening, closing, going on, being answered, the opener's."""
    context, conversation = labelled.context, labelled.conversation
    history = context.history(conversation)
    before, after = history.before(conversation, context.every), history.after(conversation, context.every)
    _, first, number = np.unique(conversation, return_index=True, return_inverse=True)
    opener = context.speaker[first[number]]
    kinds = [labelled.opens, after < 0, at(context.speaker, before) == context.speaker]
    kinds += [(after >= 0) & (context.speaker[after] != context.speaker), opener == context.speaker]
    return np.where(labelled.asked[:, None], np.column_stack(kinds), np.nan)


def _pooled(
    taught_blocks: list[_Labelled], passes: list[Pass]
) -> tuple[CandidateLists, np.ndarray, np.ndarray] | None:
    """The lists that hold both a right and a wrong link, with their right and their exact links."""
    pieces, start = [], 0
    for labelled, seen in zip(taught_blocks, passes, strict=True):
        i, j, examples = seen.links.message, seen.links.candidate, seen.examples
        linked = np.isin(i * len(labelled.context) + j, labelled.replies)
        together = (labelled.conversation[i] == labelled.conversation[j]) | linked
        right = np.where(i == j, labelled.opens[i], together)
        exact = right & (linked | (np.bincount(i, right & linked) == 0)[i])
        lengths = np.diff(examples.offsets)
        useful = labelled.asked & (np.bincount(i, right) > 0) & (np.bincount(i, exact) < lengths)
        kept = useful[i]
        links = examples.links[kept], examples.messages, examples.ends[kept] + start
        pieces.append((*links, lengths[useful], examples.prior[kept], right[kept], exact[kept]))
        start += len(labelled.context)
    described, messages, ends, lengths, prior, right, exact = map(np.concatenate, zip(*pieces, strict=True))
    lists = CandidateLists(described, messages, ends, ragged.offsets_of(lengths), prior)
    return (lists, right, exact) if len(right) else None
