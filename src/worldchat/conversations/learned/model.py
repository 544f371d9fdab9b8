"""The learned model: how it groups a chat, and how it is stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from worldchat.conversations.blocks import Block, blocks, by_world
from worldchat.conversations.learned.features import Content, link_features, message_features
from worldchat.conversations.learned.lexicon import Bags, Lexicon
from worldchat.conversations.learned.links import Links, possible_links
from worldchat.conversations.learned.network import Examples, Network, probabilities
from worldchat.conversations.learned.scene import Scene
from worldchat.conversations.learned.threads import thread_features
from worldchat.corpus.messages import Messages
from worldchat.results.arrays import read_arrays, write_arrays

BLOCK, BEFORE, AFTER = 1 << 14, 400, 100
_TRUST_IN_RULES = 3.0


@dataclass(frozen=True)
class Pass:
    """A scene's links as one of the two passes sees them."""

    scene: Scene
    content: Content
    links: Links
    examples: Examples

    @classmethod
    def first(cls, scene: Scene, bags: Bags, lexicon: Lexicon) -> "Pass":
        content, links = Content.of(scene, bags, lexicon), possible_links(scene)
        features = link_features(scene, content, links)
        # Untrained, the network does what the rules do, so few labels cannot take it far from them.
        prior = _TRUST_IN_RULES * features[:, 1] - 0.5 * features[:, 2]
        messages = message_features(scene, bags, content)
        return cls(scene, content, links, _examples(links, features, messages, prior))

    def second(self, network: Network) -> "Pass":
        probability = probabilities([network], self.examples)
        kept = self.links.shortlist(probability)
        links, probability = self.links[kept], probability[kept]
        threads = thread_features(self.scene, self.content, links, probability)
        features = np.hstack([self.examples.links[kept], threads])
        examples = _examples(links, features, self.examples.messages, np.log(probability + 1e-6))
        return Pass(self.scene, self.content, links, examples)


def _examples(links: Links, features: np.ndarray, messages: np.ndarray, prior: np.ndarray) -> Examples:
    ends = np.column_stack([links.message, links.candidate])
    return Examples(np.ascontiguousarray(features), messages, ends, links.offsets, prior)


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

        def rank(block: Block) -> tuple[Block, np.ndarray, Links, np.ndarray]:
            scene = Scene.of(messages[block.rows], radius, self.tick)
            second = Pass.first(scene, Bags.of(scene), self.lexicon).second(self.first)
            return block, scene.position, second.links, probabilities(self.second, second.examples)

        found = np.arange(len(messages))
        every = blocks(by_world(messages) if order is None else order, BLOCK, BEFORE, AFTER)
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
