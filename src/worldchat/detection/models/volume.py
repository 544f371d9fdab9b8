"""The baseline: a group's score is its number of messages."""

from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.models.base import Model, Scores, Training
from worldchat.results.arrays import narrow


class Volume(Model):
    def fit(self, training: Training) -> None:
        """There is nothing to learn."""

    def score(self, messages: Messages, groups: Groups) -> Scores:
        return Scores(narrow(groups.cell_sums())[None], summed=True)
