"""Decides a conversation's activity and its speakers' roles together, in four steps.

Each item is first judged alone. Then the roles inform the activity, and the activity and the other
speakers inform each role. What goes with what is counted from the labels, starting from the taxonomy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from worldchat.corpus.terms import tally
from worldchat.roles.scheme import TASKS, Labels, Scheme
from worldchat.roles.talks import Talks

# Precisions of the Gaussian priors: on the trust in each kind of evidence, and on each other weight.
_TRUST_PRIOR, _WEIGHT_PRIOR = 4.0, 40.0
# The taxonomy counts as this many labels of each activity or role.
_TAXONOMY_WEIGHT = 10.0
_FLOOR = 1e-6


@dataclass(frozen=True)
class Evidence:
    scores: Sequence[np.ndarray]
    """Each is items by classes, and gets one weight for all classes."""
    defaults: Sequence[float]
    """Those weights before any label is seen."""
    features: np.ndarray
    """Items by features, each of which gets a weight for each class."""


@dataclass(frozen=True)
class Combiner:
    """A softmax over several kinds of evidence, whose weights leave their defaults only as far as labels ask."""

    trust: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def untaught(cls, evidence: Evidence) -> "Combiner":
        shape = evidence.features.shape[1], evidence.scores[0].shape[1]
        return cls(np.array(evidence.defaults, float), np.zeros(shape), np.zeros(shape[1]))

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        total = evidence.features @ self.weights + self.bias if self.weights.any() else self.bias
        for trust, scores in zip(self.trust, evidence.scores, strict=True):
            total = total + trust * scores
        return softmax(total, axis=1)


def fit_combiner(evidence: Evidence, labels: np.ndarray) -> Combiner:
    """The most probable weights given the items whose label is not negative."""
    defaults, classes = np.array(evidence.defaults, float), evidence.scores[0].shape[1]
    seen = labels >= 0
    if not seen.any() or classes == 1:
        return Combiner.untaught(evidence)
    from scipy.optimize import minimize

    scores = np.stack([scores[seen] for scores in evidence.scores])
    mean = evidence.features[seen].mean(axis=0)
    features = np.column_stack([evidence.features[seen] - mean, np.ones(seen.sum())])
    right = np.arange(seen.sum()), labels[seen]
    prior = np.repeat([_TRUST_PRIOR, _WEIGHT_PRIOR], [len(defaults), features.shape[1] * classes])

    def unpack(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return defaults + change[: len(defaults)], change[len(defaults) :].reshape(-1, classes)

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        trust, weights = unpack(change)
        error = softmax(np.einsum("k,kic->ic", trust, scores) + features @ weights, axis=1)
        misfit = -np.log(error[right] + 1e-300).sum()
        error[right] -= 1
        gradient = np.append(np.einsum("kic,ic->k", scores, error), features.T @ error)
        return misfit + prior @ change**2 / 2, gradient + prior * change

    found = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options={"ftol": 1e-6})
    trust, weights = unpack(found.x)
    return Combiner(trust, weights[:-1], weights[-1] - mean @ weights[:-1])


@dataclass(frozen=True)
class Joint:
    cast: np.ndarray
    """Activities by roles: P(role | activity)."""
    company: np.ndarray
    """Roles by roles: P(another speaker has the column's role | the row's)."""
    steps: dict[str, Combiner] = field(default_factory=dict)
    """A step that is missing keeps its default weights."""

    @classmethod
    def expected(cls, scheme: Scheme, cast: np.ndarray | int = 0, company: np.ndarray | int = 0) -> "Joint":
        """From the taxonomy and these counts. A role is met more with its counterpart than with itself."""
        member = scheme.membership()
        together = member.T @ member
        together -= np.diag(np.diag(together)) * 0.75 * (together.sum(axis=1) > np.diag(together))
        return cls(_smoothed(cast, member), _smoothed(company, together))

    def probabilities(
        self, talks: Talks, alone: Mapping[str, Evidence], labels: Labels | None = None
    ) -> dict[str, np.ndarray]:
        """For each task, items by classes. With `labels`, each step is fitted to them on the way."""

        def step(name: str, task: str, evidence: Evidence) -> np.ndarray:
            if labels:
                self.steps[name] = fit_combiner(evidence, labels[task])
            return (self.steps.get(name) or Combiner.untaught(evidence)).probabilities(evidence)

        activity, role = (step(f"{task}_alone", task, alone[task]) for task in TASKS)
        speakers = np.diff(talks.cast_offsets)[:, None]
        lift = self.cast / self.cast.mean(axis=0)
        suits = role @ lift.T
        support = talks.over_cast(np.log(suits)) / np.sqrt(speakers)
        mix = talks.over_cast(role) / speakers
        activity = step("activity", "activity", Evidence([_log(activity), support], [1, 0.5], mix))

        fitting = role * ((activity[talks.home] / suits) @ lift)
        others = (speakers[talks.home] - 1).clip(1)

        def of_others(values: np.ndarray) -> np.ndarray:
            return talks.over_cast(values)[talks.home] - values

        affinity = self.company / self.company.mean(axis=0)
        company = of_others(np.log(fitting @ affinity.T)) / np.sqrt(others)
        vacant = of_others(_log(1 - fitting)).clip(-8)
        scores = [_log(role), _log(fitting), company, vacant]
        features = np.column_stack([of_others(fitting) / others, vacant / 4, speakers[talks.home] == 1])
        role = step("role", "role", Evidence(scores, [0, 1, 0.3, 0.3], features))
        return {"activity": activity, "role": role}


def fit_joint(
    scheme: Scheme, talks: Talks, alone: Mapping[str, Evidence], labels: Labels
) -> tuple[Joint, dict[str, np.ndarray]]:
    """The model, and its probabilities for all these items, labelled or not."""
    activities, roles = (len(scheme.names[task]) for task in TASKS)
    present = tally(talks.home, labels["role"], (len(talks), roles)).toarray()
    cast = tally(np.arange(len(talks)), labels["activity"], (len(talks), activities)).T @ present
    # Each speaker counts once, however many others there are.
    shared = present / (present.sum(axis=1, keepdims=True) - 1).clip(1)
    joint = Joint.expected(scheme, cast, shared.T @ present - np.diag(shared.sum(axis=0)))
    return joint, joint.probabilities(talks, alone, labels)


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities + _FLOOR)


def _smoothed(counts: np.ndarray | int, expected: np.ndarray) -> np.ndarray:
    """Rows that sum to 1. A row of which the taxonomy expects nothing starts flat, and weighs little."""
    prior = _TAXONOMY_WEIGHT * expected / expected.sum(axis=1, keepdims=True).clip(_FLOOR)
    total = counts + prior + 0.5 / expected.shape[1]
    return total / total.sum(axis=1, keepdims=True)
