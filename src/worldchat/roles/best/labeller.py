"""The whole model: the starter and SVMs give evidence on each item, and `Joint` weighs it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from worldchat.conversations.names import TOKENISER
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.roles.best.joint import Combiner, Evidence, Joint, fit_joint
from worldchat.roles.best.starter import knows, starter_scores
from worldchat.roles.best.views import VIEWS, Readings, TfIdf
from worldchat.roles.scheme import PLENTY, TASKS, Labels, Scheme
from worldchat.roles.talks import Talks
from worldchat.times import MICROSECONDS

# Where the starter need not be heard beside them, the scorers start with this much more weight.
_WITHOUT_STARTER = 2.5
# With more conversations than this, the scorers' held-out scores come from five folds: more only cost time.
_MANY, _FEWER_FOLDS = 2000, 5
_TYPICAL_LOG_WORDS = 3.0


@dataclass(frozen=True)
class Labeller:
    scheme: Scheme
    terms: TfIdf
    scorers: dict[str, np.ndarray]
    """The weights of each view of the tasks that had labels."""
    joint: Joint
    started: Sequence[str]
    """The tasks in which the starter has a say: it knows some of their names, and labels are not plenty."""
    by_words: Sequence[str] = ()
    """The tasks in which cross-validation found the plain scorers better by themselves."""

    def probabilities(self, talks: Talks) -> dict[str, np.ndarray]:
        """For each task, items by the scheme's names. No conversation affects another."""
        scores = {}
        if self.scorers:
            readings = Readings(talks, self.terms)
            scores = {view: VIEWS[view].scores(readings, weights) for view, weights in self.scorers.items()}
        joint = self.joint.probabilities(talks, _evidence(talks, self.scheme, self.started, scores))
        return joint | {task: _by_words(task, scores) for task in self.by_words}

    def evidence(self, talks: Talks, role: np.ndarray) -> np.ndarray:
        """How strongly each message, by its own words, speaks for the role given for it."""
        alone = Talks(talks.messages, np.arange(len(role) + 1))
        scores = np.zeros((len(role), len(self.scheme.names["role"])))
        if "role" in self.started:
            scores += starter_scores(talks, self.scheme, "role", np.arange(len(role)))
        if "own" in self.scorers:
            learned = VIEWS["own"].scores(Readings(alone, self.terms), self.scorers["own"])
            scores += VIEWS["own"].trust * learned
        return scores[np.arange(len(role)), role]

    def predict(self, talks: Talks) -> Labels:
        return {task: chances.argmax(axis=1) for task, chances in self.probabilities(talks).items()}

    def save(self, folder: Path) -> None:
        terms = asdict(self.terms)
        about = {"scheme": asdict(self.scheme), "words": terms.pop("words"), "ngrams": terms.pop("ngrams")}
        cooccurrence = {"cast": self.joint.cast, "company": self.joint.company}
        parts = {"terms": terms, "cooccurrence": cooccurrence, "scorers": self.scorers}
        parts |= {name: vars(step) for name, step in self.joint.steps.items()}
        arrays = {f"{part}.{name}": array for part, values in parts.items() for name, array in values.items()}
        about |= {"steps": [*self.joint.steps], "started": self.started, "by_words": self.by_words}
        write_arrays(folder, arrays, about)

    @classmethod
    def load(cls, folder: Path) -> "Labeller":
        arrays, about = read_arrays(folder)

        def part(name: str) -> dict[str, Any]:
            return {key.split(".")[1]: array for key, array in arrays.items() if key.startswith(f"{name}.")}

        joint = Joint(**part("cooccurrence"), steps={step: Combiner(**part(step)) for step in about["steps"]})
        terms = TfIdf(about["words"], about["ngrams"], **part("terms"))
        return cls(
            Scheme(**about["scheme"]), terms, part("scorers"), joint, about["started"], about["by_words"]
        )


def starter_labeller(scheme: Scheme) -> Labeller:
    """Nothing but the starter and the taxonomy."""
    no_terms = TfIdf([], [], np.zeros(0, np.int64), np.ones(1), np.ones(0))
    started = [task for task in TASKS if knows(scheme, task)]
    return Labeller(scheme, no_terms, {}, Joint.expected(scheme), started)


def train_labeller(scheme: Scheme, talks: Talks, labels: Labels, fold: np.ndarray) -> tuple[Labeller, Labels]:
    """The model, and its cross-validated guesses. `fold` has a number for each conversation.

    The scorers' scores reach `Joint` from folds that they did not see, or it would trust them too much. If the
    messages come with an encoder, each task uses it where that guesses more of the held-out labels.
    """
    readings = Readings(talks, TfIdf.of(talks))
    folds = {task: fold[talks.items(task)[1]] for task in TASKS}
    encoded = bool(talks.messages.text and talks.messages.text.encoder)
    started = [task for task in TASKS if knows(scheme, task) and (labels[task] >= 0).sum() < PLENTY]
    scorers, held_out = {}, {}
    for name, view in VIEWS.items():
        if (labels[view.task] >= 0).any() and (encoded or not name.endswith("_meaning")):
            parts = folds[view.task] % _FEWER_FOLDS if len(talks) > _MANY else folds[view.task]
            classes = len(scheme.names[view.task])
            scorers[name], held_out[name] = view.fit(readings, labels[view.task], classes, parts)

    def merit(task: str, chances: np.ndarray) -> tuple[int, float]:
        known = np.flatnonzero(labels[task] >= 0)
        right = int((chances[known].argmax(axis=1) == labels[task][known]).sum())
        return right, float(np.log(chances[known, labels[task][known]] + 1e-6).sum())

    @cache
    def validate(*unused: str) -> tuple[dict[str, np.ndarray], list[str]]:
        """Held-out probabilities without these views, and the tasks that are better off without `Joint`."""
        scores = {view: values for view, values in held_out.items() if view not in unused}
        chances = _cross_validate(scheme, talks, _evidence(talks, scheme, started, scores), labels, folds)
        plain = {task: _by_words(task, scores) for task in TASKS if f"{task}_words" in scores}
        better = [task for task in plain if merit(task, plain[task])[0] > merit(task, chances[task])[0]]
        return chances | {task: plain[task] for task in better}, better

    meanings = {task: f"{task}_meaning" for task in TASKS if f"{task}_meaning" in scorers}
    unused = [
        view
        for task, view in meanings.items()
        if merit(task, validate()[0][task]) <= merit(task, validate(*meanings.values())[0][task])
    ]
    chances, by_words = validate(*unused)
    for name in unused:
        del scorers[name], held_out[name]
    joint = fit_joint(scheme, talks, _evidence(talks, scheme, started, held_out), labels)[0]
    guesses = {task: chances[task].argmax(axis=1) for task in TASKS}
    return Labeller(scheme, readings.terms, scorers, joint, started, by_words), guesses


def _cross_validate(
    scheme: Scheme, talks: Talks, evidence: Mapping[str, Evidence], labels: Labels, folds: Labels
) -> dict[str, np.ndarray]:
    held_out = {task: np.zeros((len(labels[task]), len(scheme.names[task]))) for task in TASKS}
    for number in np.unique(folds["activity"]):
        seen = {task: np.where(folds[task] == number, -1, labels[task]) for task in TASKS}
        for task, chances in fit_joint(scheme, talks, evidence, seen)[1].items():
            held_out[task][folds[task] == number] = chances[folds[task] == number]
    return held_out


def _by_words(task: str, scores: Mapping[str, np.ndarray]) -> np.ndarray:
    views = [view for view in (f"{task}_words", f"{task}_meaning") if view in scores]
    return softmax(2 * _WITHOUT_STARTER * np.mean([scores[view] for view in views], axis=0), axis=1)


def _evidence(
    talks: Talks, scheme: Scheme, started: Sequence[str], scores: Mapping[str, np.ndarray]
) -> dict[str, Evidence]:
    features, evidence = turn_taking(talks), {}
    for task in TASKS:
        views = [name for name, view in VIEWS.items() if name in scores and view.task == task]
        nothing, heard = np.zeros((len(features[task]), len(scheme.names[task]))), task in started
        kinds = [(starter_scores(talks, scheme, task) if heard else nothing, float(heard))]
        kinds += [(scores[view], VIEWS[view].trust * (1 if heard else _WITHOUT_STARTER)) for view in views]
        # Lets the same score mean more, or less, when it comes from many words.
        kinds += [(scores[view] * (features[task][:, :1] - _TYPICAL_LOG_WORDS), 0.0) for view in views[:1]]
        evidence[task] = Evidence([kind[0] for kind in kinds], [kind[1] for kind in kinds], features[task])
    return evidence


def turn_taking(talks: Talks) -> dict[str, np.ndarray]:
    """How a conversation runs and how each speaker takes part in it, whatever the words.

    For each task, items by features, all about 1 in size. The first is the logarithm of the number of words.
    """
    speaker, home = talks.participant, talks.home
    sizes, cast = np.diff(talks.offsets), np.diff(talks.cast_offsets)
    lengths = talks.messages.words[TOKENISER].lengths.astype(float)
    position = np.arange(len(speaker)) - talks.offsets[talks.conversation]
    waited = np.diff(talks.messages.time, prepend=0).clip(0) / MICROSECONDS
    pause = np.where(position > 0, np.log1p(waited), 0)
    repeats = np.diff(speaker, prepend=-1) == 0
    progress = (position + 0.5) / sizes[talks.conversation]
    columns = [np.ones(len(speaker)), lengths, pause, position > 0, repeats, progress]
    sums = np.column_stack([np.bincount(speaker, column, len(home)) for column in columns])
    messages, words, paused, answers, repeated, progressed = sums.T
    _, all_words, all_paused, all_answers, all_repeated, _ = talks.over_cast(sums).T
    usual_pause, usual_length = all_paused / all_answers.clip(1), np.log1p(all_words / sizes)
    number = np.arange(len(home))
    activity = [np.log1p(all_words), np.log(sizes), np.log(cast), cast == 1, usual_length, usual_pause]
    role = [
        np.log1p(words),
        np.log(messages),
        np.log(cast)[home],
        cast[home] == 1,
        np.log(messages * (cast / sizes)[home]),
        np.log1p(words / messages) - usual_length[home],
        (paused - answers * usual_pause[home]) / answers.clip(1),
        repeated / messages,
        4 * (progressed / messages - 0.5),
        number == talks.cast_offsets[home],
        number == talks.cast_offsets[home] + 1,
        number == speaker[talks.offsets[1:] - 1][home],
    ]
    return {"activity": np.column_stack([*activity, all_repeated / sizes]), "role": np.column_stack(role)}
