"""One task's experiment: cross-validation, the choice of `paper`, and one run on the test side.

Accuracy and its Wilcoxon test are as the paper's sections 4.2 and 4.3 define them. Judged through found
conversations, a reference conversation takes the labels of its nearest found one.
"""

import itertools
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from worldchat.config.tasks import PaperMethods
from worldchat.conversations.blocks import members
from worldchat.corpus import ragged
from worldchat.measures.grouping import nearest_found
from worldchat.roles.examples import RoleExamples
from worldchat.roles.paper import MAJORITY, SVM, Items, cross_validate, predict_all, within_limit
from worldchat.roles.summaries import COLUMNS, ENOUGH_TO_SCORE, STARTER
from worldchat.roles.talks import Talks

_MOST_ENUMERATED = 13
_JOINT = "linear SVMs on words and context, decided jointly"
_BASELINES = {MAJORITY: "majority", SVM: "svm"}
_Guesses = dict[tuple[str, str], np.ndarray]
_RIVALS = [("paper", "majority"), ("paper", "svm"), ("best", "svm"), ("best", "paper")]


def shares_right(right: np.ndarray, conversation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The conversations that have items, and the share of each one's items that are right."""
    numbers, place = np.unique(conversation, return_inverse=True)
    return numbers, np.bincount(place, right) / np.bincount(place)


def accuracy(right: np.ndarray, conversation: np.ndarray) -> float | None:
    """The mean over conversations of the share of their items that are right."""
    return float(shares_right(right, conversation)[1].mean()) if len(right) else None


def signed_rank_test(
    right: np.ndarray, rival_right: np.ndarray, conversation: np.ndarray, group: np.ndarray
) -> dict[str, float]:
    """Two-sided. A pair is two methods' accuracies in one group, since its conversations are not independent."""
    numbers, gains = shares_right(right.astype(float) - rival_right, conversation)
    differences = np.round(shares_right(gains, group[numbers])[1], 12)
    unequal = differences[differences != 0]
    return {
        "difference": float(gains.mean()),
        "pairs": len(differences),
        "wins": int((unequal > 0).sum()),
        "losses": int((unequal < 0).sum()),
        "p": _wilcoxon(unequal),
    }


def _wilcoxon(differences: np.ndarray) -> float:
    from scipy.stats import rankdata, wilcoxon

    if len(differences) > _MOST_ENUMERATED:
        return float(wilcoxon(differences).pvalue)
    # SciPy tries all signs too when ranks tie, but takes seconds over it.
    ranks = rankdata(np.abs(differences))
    signs = np.array([*itertools.product((-1, 1), repeat=len(ranks))])
    return float(np.mean(np.abs(signs @ ranks) >= abs(np.sign(differences) @ ranks)))


class Counterparts:
    """The examples, followed by the found conversations that stand for those of the test side."""

    def __init__(self, examples: RoleExamples, found: Mapping[str, np.ndarray], miss_cost: float) -> None:
        self.nearest = {grouping: np.full(len(examples), -1) for grouping in found}
        """For each grouping, the conversation here that stands for each example, or -1."""
        test = np.flatnonzero(examples.test)
        test_rows, test_offsets = ragged.take(examples.rows, examples.offsets, test)
        reference = np.repeat(test, np.diff(test_offsets))
        rows, sizes = [examples.rows], [np.diff(examples.offsets)]
        for grouping, conversation in found.items() if len(test) else ():
            mapped = nearest_found(reference, conversation[test_rows], miss_cost)
            wanted, place = np.unique(mapped, return_inverse=True)
            self.nearest[grouping][test] = sum(map(len, sizes)) + place
            inside = np.flatnonzero(np.isin(conversation, wanted))
            order, offsets = members(conversation[inside])
            rows.append(inside[order])
            sizes.append(np.diff(offsets))
        self.rows, self.offsets = np.concatenate(rows), ragged.offsets_of(np.concatenate(sizes))

    def items(self, talks: Talks, task: str, grouping: str, tested: np.ndarray) -> np.ndarray:
        """The item that stands for each of these test items; -1 for a speaker who is silent there."""
        if task == "activity":
            return self.nearest[grouping][tested]
        speaker = talks.messages.speaker[talks.first_message]
        numbers = {pair: number for number, pair in enumerate(zip(talks.home, speaker, strict=True))}
        there = self.nearest[grouping][talks.home[tested]]
        return np.array([numbers.get(pair, -1) for pair in zip(there, speaker[tested], strict=True)], int)


@dataclass
class Experiment:
    """Fills `tables`, task by task. `talks` are the conversations of `counterparts`."""

    examples: RoleExamples
    counterparts: Counterparts
    talks: Talks
    fold: np.ndarray
    settings: PaperMethods
    seed: int = 0
    threads: int = 1
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: {name: [] for name in COLUMNS})

    def run(self, task: str, best_held_out: np.ndarray, best: np.ndarray) -> None:
        """`best` has that model's label for each item, and `best_held_out` its cross-validated one."""
        labels, home = self.examples.labels[task], self.examples.conversations(task)
        training, test = (self.examples.labelled(task, side) for side in (False, True))
        counterparts = self.counterparts
        stand_ins = {name: counterparts.items(self.talks, task, name, test) for name in counterparts.nearest}
        guesses = {("best", _JOINT if len(training) else STARTER): best}
        if len(training):
            items = Items.of(self.talks, task, self.settings.ngrams)
            limits = self.settings.limit, min(self.settings.limit, self.settings.choose_on)
            taught, sample = (training[within_limit(home[training], limit, self.seed)] for limit in limits)
            numbers = np.unique(labels[sample], return_inverse=True)[1]
            method, fold = None, self.fold[home[sample]]
            if np.ptp(fold):
                held_out = cross_validate(items[sample], numbers, fold, self.settings, self.threads)
                method = self._choose(task, sample, {name: got == numbers for name, got in held_out.items()})
                self._validated(task, "best", _JOINT, training, best_held_out[training] == labels[training])
            if len(test) and method:
                asked = np.setdiff1d(np.concatenate([test, *stand_ins.values()]), -1)
                names, numbers = np.unique(labels[taught], return_inverse=True)
                answers = predict_all(items[taught], numbers, items[asked], self.settings, only=method)
                for name in (method, SVM, MAJORITY):
                    guess = np.full(len(items), "", object)
                    guess[asked] = names[answers[name]]
                    guesses = {(_BASELINES.get(name, "paper"), name): guess} | guesses
        if len(test):
            self._test(task, test, guesses, stand_ins)

    def _choose(self, task: str, items: np.ndarray, right: dict[str, np.ndarray]) -> str:
        """The most accurate of the paper's methods. Of equals, the first."""
        home = self.examples.conversations(task)[items]
        scores = {name: round(accuracy(marks, home) or 0, 12) for name, marks in right.items()}
        ranked = sorted((name for name in right if name not in _BASELINES), key=lambda name: -scores[name])
        for name in [*_BASELINES, *ranked]:
            chosen = name in _BASELINES or name == ranked[0]
            self._validated(task, _BASELINES.get(name, "paper"), name, items, right[name], chosen)
        return ranked[0]

    def _validated(
        self, task: str, model: str, method: str, items: np.ndarray, right: np.ndarray, chosen: bool = True
    ) -> None:
        home = self.examples.conversations(task)[items]
        fair = self.examples.fair[home]
        row = {"task": task, "model": model, "method": method, "side": "cv", "chosen": chosen}
        row |= {"accuracy": accuracy(right[fair], home[fair]), "conversations": len(np.unique(home[fair]))}
        if not fair.any():
            row["note"] = "conversations picked for a sheet teach the model but may not score it"
        elif len(items) < len(self.examples.labelled(task, test=False)):
            row["note"] = "on a sample: see roles.paper.choose_on and limit"
        self.tables["labelling"].append(row)

    def _test(self, task: str, test: np.ndarray, guesses: _Guesses, stand_ins: dict[str, np.ndarray]) -> None:
        labels, home = self.examples.labels[task][test].tolist(), self.examples.conversations(task)[test]
        messages, count = self.talks.messages, len(np.unique(home))
        speakers = [""] * len(test)
        if task == "role":
            speakers = [messages.speakers[who] for who in messages.speaker[self.talks.first_message[test]]]
        right = {}
        for (model, method), guess in guesses.items():
            key, predicted = {"task": task, "model": model}, [str(name) for name in guess[test]]
            right[model] = guess[test] == labels
            row = key | {"method": method, "side": "test", "chosen": True, "conversations": count}
            row["accuracy"] = accuracy(right[model], home)
            for grouping, items in stand_ins.items():
                row[f"accuracy_found_{grouping}"] = accuracy((items >= 0) & (guess[items] == labels), home)
            if count < ENOUGH_TO_SCORE:
                row["note"] = (
                    f"too few conversations to rely on: label at least {ENOUGH_TO_SCORE} for the test side"
                )
            self.tables["labelling"].append(row)
            self.tables["predictions"] += [
                key
                | {"conversation": self.examples.names[at], "speaker": who, "predicted": said, "label": label}
                for at, who, said, label in zip(home, speakers, predicted, labels, strict=True)
            ]
            self.tables["confusion"] += [
                key | {"label": label, "predicted": said, "count": times}
                for (label, said), times in sorted(Counter(zip(labels, predicted, strict=True)).items())
            ]
        for model, rival in _RIVALS if len(right) > 1 else ():
            outcome = signed_rank_test(right[model], right[rival], home, self.examples.group)
            self.tables["labelling_tests"].append({"task": task, "model": model, "rival": rival, **outcome})
