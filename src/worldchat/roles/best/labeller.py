"""The whole model: cue phrases and SVMs give evidence on each item, and `Joint` weighs it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.roles.best.combiner import Combiner, Evidence
from worldchat.roles.best.cues import cue_scores, knows
from worldchat.roles.best.joint import Cooccurrence, Joint, fit_joint
from worldchat.roles.best.manner import manner
from worldchat.roles.best.tf_idf import TfIdf
from worldchat.roles.best.views import VIEWS, Scorer, fit_scorer, selection
from worldchat.roles.scheme import TASKS, Labels, Scheme
from worldchat.roles.talks import Talks

_DEFAULT_TRUST = {"whole": 2.0, "own": 2.0, "before": 0.3, "after": 0.3}
_TYPICAL_LOG_WORDS = 3.0


@dataclass(frozen=True)
class Labeller:
    scheme: Scheme
    terms: TfIdf
    scorers: dict[str, Scorer]
    """Under each view of the tasks that had labels."""
    joint: Joint

    def probabilities(self, talks: Talks) -> dict[str, np.ndarray]:
        """For each task, items by the scheme's names. No conversation affects another."""
        scores = {}
        if self.scorers:
            counted = self.terms.read(talks)
            scores = {view: own.scores(counted, selection(talks, view)) for view, own in self.scorers.items()}
        return self.joint.probabilities(talks, _evidence(talks, self.scheme, scores))

    def evidence(self, talks: Talks, role: np.ndarray) -> np.ndarray:
        """How strongly each message, by its own words, speaks for the role given for it."""
        alone = Talks(talks.messages, np.arange(len(role) + 1))
        scores = cue_scores(alone, self.scheme, ["role"])["role"]
        if "own" in self.scorers:
            own = self.scorers["own"].scores(self.terms.read(alone), selection(alone, "own"))
            scores += _DEFAULT_TRUST["own"] * own
        return scores[np.arange(len(role)), role]

    def predict(self, talks: Talks) -> Labels:
        return {task: chances.argmax(axis=1) for task, chances in self.probabilities(talks).items()}

    def save(self, folder: Path) -> None:
        terms = asdict(self.terms)
        about = {"scheme": asdict(self.scheme), "words": terms.pop("words"), "ngrams": terms.pop("ngrams")}
        # The keys are those of format 1.
        parts = {"terms": terms, "customs": vars(self.joint.cooccurrence)}
        parts |= {name: vars(part) for name, part in (self.scorers | self.joint.steps).items()}
        arrays = {f"{part}.{name}": array for part, own in parts.items() for name, array in own.items()}
        write_arrays(folder, arrays, about | {"views": [*self.scorers], "steps": [*self.joint.steps]})

    @classmethod
    def load(cls, folder: Path) -> "Labeller":
        arrays, about = read_arrays(folder)

        def part(name: str) -> dict[str, Any]:
            return {key.split(".")[1]: array for key, array in arrays.items() if key.startswith(f"{name}.")}

        return cls(
            Scheme(**about["scheme"]),
            TfIdf(about["words"], about["ngrams"], **part("terms")),
            {view: Scorer(**part(view)) for view in about["views"]},
            Joint(Cooccurrence(**part("customs")), {step: Combiner(**part(step)) for step in about["steps"]}),
        )


def starter_labeller(scheme: Scheme) -> Labeller:
    """Nothing but the cue phrases and the taxonomy."""
    return Labeller(
        scheme,
        TfIdf([], [], np.zeros(0, np.int64), np.ones(1), np.ones(0)),
        {},
        Joint(Cooccurrence.expected(scheme), {}),
    )


def train_labeller(scheme: Scheme, talks: Talks, labels: Labels, fold: np.ndarray) -> tuple[Labeller, Labels]:
    """The model, and its cross-validated guesses. `fold` has a number for each conversation.

    The SVMs' scores reach `Joint` from folds that they did not see, or it would trust them too much.
    """
    terms = TfIdf.of(talks)
    counted = terms.read(talks)
    folds = {task: fold[talks.items(task)[1]] for task in TASKS}
    scorers, held_out = {}, {}
    for task in TASKS:
        for view in VIEWS[task] if (labels[task] >= 0).any() else ():
            scorers[view], held_out[view] = fit_scorer(
                counted, selection(talks, view), labels[task], len(scheme.names[task]), folds[task]
            )
    evidence = _evidence(talks, scheme, held_out)
    guesses = {task: np.zeros_like(labels[task]) for task in TASKS}
    for number in np.unique(fold):
        seen = {task: np.where(folds[task] == number, -1, labels[task]) for task in TASKS}
        for task, chances in fit_joint(scheme, talks, evidence, seen)[1].items():
            guesses[task][folds[task] == number] = chances[folds[task] == number].argmax(axis=1)
    return Labeller(scheme, terms, scorers, fit_joint(scheme, talks, evidence, labels)[0]), guesses


def _evidence(talks: Talks, scheme: Scheme, scores: Mapping[str, np.ndarray]) -> dict[str, Evidence]:
    features, cues = manner(talks), cue_scores(talks, scheme)
    evidence = {}
    for task in TASKS:
        views = [view for view in VIEWS[task] if view in scores]
        kinds = [(cues[task], float(knows(scheme, task)))]
        kinds += [(scores[view], _DEFAULT_TRUST[view]) for view in views]
        # Lets the same score mean more, or less, when it comes from many words.
        kinds += [(scores[view] * (features[task][:, :1] - _TYPICAL_LOG_WORDS), 0.0) for view in views[:1]]
        evidence[task] = Evidence([kind[0] for kind in kinds], [kind[1] for kind in kinds], features[task])
    return evidence
