"""A small feed-forward network that scores links, trained so that each message's right links rank first.

scikit-learn's networks have no loss over a list of candidates, so this one is written out. SciPy has no
stochastic optimiser, and its L-BFGS took six times as long as Adam to reach the same held-out loss on the IRC corpus.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from worldchat.corpus import ragged

_BATCH, _SMALLEST_BATCH = 128, 4
_FEWEST_STEPS = 400
_CHUNK = 1 << 12
_RATE = 3e-3
_DECAY = 0.1
# Pulls the weights to 0 as hard as so many examples would, which matters only when there are few.
_PRIOR_WEIGHT = 10
_EXACT_SHARE = 0.5


@dataclass(frozen=True)
class CandidateLists:
    """Lists of candidate links, one after the other."""

    links: np.ndarray
    """The features of each link."""
    messages: np.ndarray
    """The features of each message."""
    ends: np.ndarray
    """For each link, the rows of its message and its candidate in `messages`."""
    offsets: np.ndarray
    prior: np.ndarray
    """A score for each link, which the network only corrects."""

    def inputs(self, links: np.ndarray) -> np.ndarray:
        both = self.messages.take(self.ends[links], axis=0).reshape(-1, 2 * self.messages.shape[1])
        return np.concatenate([self.links.take(links, axis=0), both], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Network:
    limits: np.ndarray
    """Each input's range in training. Beyond it nothing was learned, so inputs are cut to it."""
    layers: list[np.ndarray]
    """Each layer's weights, with its biases as the last row."""

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        within = np.maximum(inputs, self.limits[0])
        return _forward(self.layers, np.minimum(within, self.limits[1], out=within))[-1][:, 0]


def probabilities(networks: list[Network], examples: CandidateLists) -> np.ndarray:
    """Each link's probability within its list, as the mean over the networks."""
    lengths = np.diff(examples.offsets)
    contested = np.flatnonzero(np.repeat(lengths > 1, lengths))
    scores = np.tile(examples.prior, (len(networks), 1))
    for some in ragged.parts(len(contested), _CHUNK):
        links = contested[some]
        inputs = examples.inputs(links)
        scores[:, links] += [network.scores(inputs) for network in networks]
    return np.mean([_softmax(row, examples.offsets) for row in scores], axis=0)


def fit_network(
    examples: CandidateLists,
    right: np.ndarray,
    exact: np.ndarray,
    widths: tuple[int, ...],
    epochs: int,
    seed: list[int],
) -> Network:
    """`right` marks the links into the message's conversation, and `exact` those to what it answers.

    The loss is the negative logarithm of the probability of each set. Every list needs one of both.
    """
    random = np.random.default_rng(seed)
    sample = examples.inputs(random.permutation(len(examples.links))[:50_000])
    taught = examples.messages[np.unique(examples.ends)]
    ranges = [np.hstack([end(examples.links, 0), np.tile(end(taught, 0), 2)]) for end in (np.min, np.max)]
    mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.25)
    layers = [
        np.vstack([random.normal(0, before**-0.5, (before, after)), np.zeros(after)]).astype(np.float32)
        for before, after in pairwise([len(mean), *widths, 1])
    ]
    layers[-1] *= 0.1
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    lists = len(examples.offsets) - 1
    order = np.concatenate([random.permutation(lists) for _ in range(epochs)])
    steps = max(len(order) // _BATCH, min(_FEWEST_STEPS, len(order) // _SMALLEST_BATCH), 1)
    for step, batch in enumerate(np.array_split(order, steps), 1):
        starts, ends = examples.offsets[batch], examples.offsets[batch + 1]
        links, offsets = ragged.ranges(starts, ends), ragged.offsets_of(ends - starts)
        outputs = _forward(layers, (examples.inputs(links) - mean) / spread)
        scores = outputs[-1][:, 0] + examples.prior[links]
        error = _softmax(scores, offsets)
        for marked, share in ((right, 1 - _EXACT_SHARE), (exact, _EXACT_SHARE)):
            error -= share * _softmax(np.where(marked[links], scores, -np.inf), offsets)
        rate = _RATE * min(step / 20, 1 - (step - 1) / steps)
        gradients = _gradients(layers, outputs, error / len(batch))
        for layer, moment, gradient in zip(layers, moments, gradients, strict=True):
            _adam_step(layer, moment, gradient + _PRIOR_WEIGHT / lists * layer, step, rate)
    # The first layer takes over the scaling of the inputs.
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Network(np.array(ranges), layers)


def _forward(layers: list[np.ndarray], inputs: np.ndarray) -> list[np.ndarray]:
    outputs = [inputs]
    for layer in layers:
        output = outputs[-1] @ layer[:-1]
        output += layer[-1]
        outputs.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    return outputs


def _gradients(layers: list[np.ndarray], outputs: list[np.ndarray], error: np.ndarray) -> list[np.ndarray]:
    gradients, error = [], error[:, None]
    for depth in reversed(range(len(layers))):
        gradients.append(np.vstack([outputs[depth].T @ error, error.sum(axis=0)]))
        if depth:
            error = (error @ layers[depth][:-1].T) * (outputs[depth] > 0)
    return gradients[::-1]


def _adam_step(layer: np.ndarray, moments: np.ndarray, gradient: np.ndarray, step: int, rate: float) -> None:
    moments[0] += 0.1 * (gradient - moments[0])
    moments[1] += 0.01 * (gradient**2 - moments[1])
    direction = moments[0] / (1 - 0.9**step) / (np.sqrt(moments[1] / (1 - 0.99**step)) + 1e-6)
    layer -= rate * (direction + _DECAY * layer)


def _softmax(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    lengths = np.diff(offsets)
    # The floor keeps denormal numbers, which are very slow, out of the gradients.
    powers = np.exp(np.maximum(scores - np.repeat(np.maximum.reduceat(scores, offsets[:-1]), lengths), -25))
    return powers / np.repeat(np.add.reduceat(powers, offsets[:-1]), lengths)
