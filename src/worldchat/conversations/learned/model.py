"""The learned model: how it groups a chat, and how it is stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from worldchat.conversations.blocks import RowBlock, alone, blocks
from worldchat.conversations.learned.context import Context
from worldchat.conversations.learned.features import Content, link_features, message_features
from worldchat.conversations.learned.lexicon import Bags, Lexicon
from worldchat.conversations.learned.links import Links, possible_links
from worldchat.conversations.learned.network import CandidateLists, Network, probabilities
from worldchat.conversations.learned.threads import thread_features
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays, write_arrays

BLOCK, BEFORE, AFTER = 1 << 14, 400, 100
_TRUST_IN_RULES = 3.0


@dataclass(frozen=True)
class Pass:
    """A context's links as one of the two passes sees them."""

    context: Context
    content: Content
    links: Links
    examples: CandidateLists

    @classmethod
    def first(cls, context: Context, bags: Bags, lexicon: Lexicon) -> "Pass":
        content, links = Content.of(context, bags, lexicon), possible_links(context)
        features = link_features(context, content, links)
        # Untrained, the network does what the rules do, so few labels cannot take it far from them.
        prior = _TRUST_IN_RULES * features[:, 1] - 0.5 * features[:, 2]
        messages = message_features(context, bags, content)
        return cls(context, content, links, _examples(links, features, messages, prior))

    def second(self, network: Network) -> "Pass":
        probability = probabilities([network], self.examples)
        kept = self.links.shortlist(probability)
        links, probability = self.links[kept], probability[kept]
        threads = thread_features(self.context, self.content, links, probability)
        features = np.hstack([self.examples.links[kept], threads])
        examples = _examples(links, features, self.examples.messages, np.log(probability + 1e-6))
        return Pass(self.context, self.content, links, examples)


def _examples(links: Links, features: np.ndarray, messages: np.ndarray, prior: np.ndarray) -> CandidateLists:
    ends = np.column_stack([links.message, links.candidate])
    return CandidateLists(np.ascontiguousarray(features), messages, ends, links.offsets, prior)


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
            context = Context.of(messages[block.rows], radius, self.tick)
            second = Pass.first(context, Bags.of(context), self.lexicon).second(self.first)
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
                    own = range(*np.searchsorted(position, [block.own.start, block.own.stop]))
                    links.decode(probability, conversation, own)
                    found[rows] = conversation
        return found

    def save(self, folder: Path, about: dict[str, str]) -> None:
        networks = [self.first, *self.second]
        arrays = {"topics": self.lexicon.topics, "cues": self.lexicon.cues}
        for number, network in enumerate(networks):
            arrays[f"limits{number}"] = network.limits
            arrays |= {f"layer{number}-{depth}": layer for depth, layer in enumerate(network.layers)}
        depths = [len(network.layers) for network in networks]
        write_arrays(
            folder, arrays, {**about, "depths": depths, "tick": self.tick, "words": self.lexicon.words}
        )

    @classmethod
    def load(cls, folder: Path) -> "LinkModel":
        arrays, about = read_arrays(folder)
        first, *second = (
            Network(arrays[f"limits{number}"], [arrays[f"layer{number}-{depth}"] for depth in range(depths)])
            for number, depths in enumerate(about["depths"])
        )
        return cls(Lexicon(about["words"], arrays["topics"], arrays["cues"]), first, second, about["tick"])
