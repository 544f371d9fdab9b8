"""A user's own scikit-learn style estimator. It is fitted and scores in one job, and only its scores are kept."""

import logging
import warnings
from typing import Any

import numpy as np

from worldchat.corpus.grids import Lattice
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.corpus.ragged import find
from worldchat.detection.models.base import Model, Scores, Training
from worldchat.measures.chance import untied
from worldchat.own_code import blaming, load_own


class OwnModel(Model):
    def fit(self, training: Training) -> None:
        # Scoring and judging look scores up, and need not wait for pandas.
        from worldchat.detection.frames import refuse_too_much_text, text_frames

        assert training.tested is not None
        said, tested, name = training.messages, training.tested(), self.spec["kind"]
        refuse_too_much_text(len(said) + len(tested), self.grid.overlap)
        make, known, unseen = load_own(name), Groups.of(said, self.grid), Groups.of(tested, self.grid)
        [test] = text_frames(unseen, tested, {"": None})
        scores = np.zeros((len(self.activities), len(unseen)))
        warned: dict[str, str] = {}
        for row, train in enumerate(text_frames(known, said, training.events)):
            if (activity := self.activities[row]) in self.lacking or not len(unseen):
                continue
            # An estimator that draws at random without a seed of its own still repeats.
            np.random.seed(self.spec["seed"])  # noqa: NPY002
            with blaming(name), warnings.catch_warnings(record=True) as caught:
                estimator = make()
                estimator.fit(train.drop(columns="label"), np.array(train.label))
                scores[row] = _scores_of(estimator, test.assign(activity=activity))
            warned |= {one.category.__name__: str(one.message).partition("\n")[0] for one in caught}
        # A fit that did not converge must not pass without a word.
        for kind, text in warned.items():
            logging.getLogger("worldchat").warning("`%s` at %s: %s: %s", name, self.grid.label, kind, text)
        self.arrays = {"scores": scores, "keys": unseen.keys}
        self.arrays |= {f"axis_{axis}": room for axis, room in unseen.lattice.axes.items()}

    def score(self, messages: Messages, groups: Groups) -> Scores:
        lattice = Lattice({axis: self.arrays[f"axis_{axis}"] for axis in groups.lattice.axes})
        keys = lattice.keys(groups.positions())
        return Scores(self.arrays["scores"][:, find(self.arrays["keys"], keys)])


def _scores_of(estimator: Any, frame: Any) -> np.ndarray:
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(frame), float)
    elif hasattr(estimator, "predict_proba"):
        scores = untied(np.asarray(estimator.predict_proba(frame), float))
    else:
        raise TypeError("the estimator needs a `decision_function` or a `predict_proba`")
    scores = scores[:, -1] if scores.ndim == 2 else scores
    if scores.shape != (len(frame),) or not np.isfinite(scores).all():
        raise ValueError(f"the estimator should give one finite score for each of the {len(frame):,} groups")
    return scores
