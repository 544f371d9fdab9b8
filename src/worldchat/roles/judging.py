"""One task's experiment: cross-validation, the choice of `paper`, and one run on the test side."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from worldchat.config.roles import PaperMethods
from worldchat.roles.basis import ENOUGH_TO_SCORE, STARTER
from worldchat.roles.examples import RoleExamples
from worldchat.roles.paper.items import Items
from worldchat.roles.paper.methods import MAJORITY, SVM, predict_all
from worldchat.roles.paper.validation import cross_validate, within_limit
from worldchat.roles.scoring import accuracy, signed_rank_test
from worldchat.roles.summaries import COLUMNS
from worldchat.roles.talks import Talks
from worldchat.roles.through_found import Counterparts

_JOINT = "linear SVMs on words and context, decided jointly"
_BASELINES = {MAJORITY: "majority", SVM: "svm"}
_RIVALS = [("paper", "majority"), ("paper", "svm"), ("best", "svm"), ("best", "paper")]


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
        stand_ins = {
            name: self.counterparts.items(self.talks, task, name, test) for name in self.counterparts.nearest
        }
        guesses = {("best", _JOINT if len(training) else STARTER): best}
        if len(training):
            items = Items.of(self.talks, task, self.settings.ngrams)
            limits = self.settings.limit, min(self.settings.limit, self.settings.choose_on)
            taught, sample = (training[within_limit(home[training], limit, self.seed)] for limit in limits)
            numbers = np.unique(labels[sample], return_inverse=True)[1]
            method = None
            if np.ptp(self.fold[home[sample]]):
                held_out = cross_validate(
                    items[sample], numbers, self.fold[home[sample]], self.settings, self.threads
                )
                method = self._choose(task, sample, {name: own == numbers for name, own in held_out.items()})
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
        scores = {name: round(accuracy(own, home) or 0, 12) for name, own in right.items()}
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

    def _test(
        self,
        task: str,
        test: np.ndarray,
        guesses: dict[tuple[str, str], np.ndarray],
        stand_ins: dict[str, np.ndarray],
    ) -> None:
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
                | {"conversation": self.examples.names[at], "speaker": who, "predicted": own, "label": label}
                for at, who, own, label in zip(home, speakers, predicted, labels, strict=True)
            ]
            self.tables["confusion"] += [
                key | {"label": label, "predicted": own, "count": times}
                for (label, own), times in sorted(Counter(zip(labels, predicted, strict=True)).items())
            ]
        for model, rival in _RIVALS if len(right) > 1 else ():
            outcome = signed_rank_test(right[model], right[rival], home, self.examples.group)
            self.tables["labelling_tests"].append({"task": task, "model": model, "rival": rival, **outcome})
