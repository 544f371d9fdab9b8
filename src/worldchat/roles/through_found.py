"""Judging through found conversations: a reference conversation takes the labels of its nearest found one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from worldchat.conversations.found import members
from worldchat.corpus import ragged
from worldchat.measures.grouping import nearest_found
from worldchat.roles.examples import RoleExamples
from worldchat.roles.talks import Talks


@dataclass(frozen=True)
class Counterparts:
    """The examples, followed by the found conversations that stand for those of the test side."""

    rows: np.ndarray
    offsets: np.ndarray
    nearest: dict[str, np.ndarray]
    """For each grouping, the conversation here that stands for each example, or -1."""

    @classmethod
    def of(cls, examples: RoleExamples, found: Mapping[str, np.ndarray], miss_cost: float) -> "Counterparts":
        test = np.flatnonzero(examples.test)
        test_rows, test_offsets = ragged.take(examples.rows, examples.offsets, test)
        rows, sizes, nearest = [examples.rows], [np.diff(examples.offsets)], {}
        for grouping, conversation in found.items():
            nearest[grouping] = np.full(len(examples), -1)
            if len(test):
                mapped = nearest_found(
                    np.repeat(test, np.diff(test_offsets)), conversation[test_rows], miss_cost
                )
                wanted, place = np.unique(mapped, return_inverse=True)
                nearest[grouping][test] = sum(map(len, sizes)) + place
                own = np.flatnonzero(np.isin(conversation, wanted))
                order, offsets = members(conversation[own])
                rows.append(own[order])
                sizes.append(np.diff(offsets))
        return cls(np.concatenate(rows), ragged.offsets_of(np.concatenate(sizes)), nearest)

    def items(self, talks: Talks, task: str, grouping: str, own: np.ndarray) -> np.ndarray:
        """The item that stands for each of these test items; -1 for a speaker who is silent there."""
        if task == "activity":
            return self.nearest[grouping][own]
        speaker = talks.messages.speaker[talks.first_message].tolist()
        numbers = {pair: number for number, pair in enumerate(zip(talks.home.tolist(), speaker, strict=True))}
        there = self.nearest[grouping][talks.home[own]].tolist()
        return np.array(
            [numbers.get((home, speaker[item]), -1) for home, item in zip(there, own, strict=True)], int
        )
