"""The incidents that sound like a description: the stretches of chat in which several different lines match it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from worldchat.corpus.encoder import MOST_ENCODED
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, texts_of
from worldchat.corpus.ragged import find
from worldchat.descriptions.matching import line_scores
from worldchat.descriptions.scorer import MATCH, TOKENISER, Scorer
from worldchat.detection.hits import shown_words
from worldchat.detection.incidents.finding import LINES_SHOWN, Found, Incident, merge_windows, ranked
from worldchat.measures.chance import probability_of

# Set on two quiet Minecraft servers, with model-written scenes among their chat.
_SOFTNESS, _FAINT = 0.7, 0.2
# Two lines make no finding. A log of fewer lines than the second says nothing of chance, so there a bar is fixed.
_LEAST_LINES, _FEWEST_LINES, _FIXED_BAR = 2, 100, 2.5
# A line that its speaker says more often than this is a habit, such as a battle cry, and counts for less.
_HABIT = 4


def described_incidents(
    scorer: Scorer, verdicts: Mapping[str, Mapping[int, bool]], messages: Messages, grid: Grid, count: int
) -> Found:
    """`verdicts` names each of the scorer's descriptions, with a moderator's yes or no to rows of the chat."""
    latest = len(messages) if len(messages) <= MOST_ENCODED else 0
    read, scores = line_scores(scorer, messages, latest, verdicts.values())
    # The last row is for the lines that were not read.
    matches = np.pad(probability_of((scores - MATCH) / _SOFTNESS), [(0, 1), (0, 0)])
    # Faint matches fade, or any long talk would add up to a strong one.
    matches *= np.minimum(matches / _FAINT, 1)
    judged = np.full(matches.shape, -1, np.int8)
    for column, given in zip(judged.T, verdicts.values(), strict=True):
        column[np.searchsorted(read, [*given])] = [*given.values()]

    def prepare(said: Messages) -> Messages:
        words, at = said.words[TOKENISER], find(read, texts_of(said).positions)
        # Lines of the same words have the same sum.
        sums = words.sums(np.random.default_rng(0).integers(1 << 30, size=len(words.vocabulary))).astype(int)
        _, line, times = np.unique(sums * len(said.speakers) + said.speaker, False, True, True)
        telling = np.where(
            judged[at] < 0, matches[at] * np.minimum(_HABIT / times[line, None], 1), judged[at]
        )
        return replace(said, extra={"telling": telling, "words": sums, "refused": judged[at] == 0})

    def search(said: Messages, count: int) -> Found:
        groups, found = Groups.of(said, grid), {}
        for column, activity in enumerate(verdicts):
            usual = (telling := said.extra["telling"][:, column]).sum() / (len(said) + _FEWEST_LINES)
            # Windows only propose, so more are read than are wanted.
            merged = merge_windows(
                groups, groups.sum_cells(groups.cell_sums(telling - usual)), 2 * count, above=0
            )
            scored = (_scored(said, column, usual, groups.rows_of(one, said), len(one)) for one in merged)
            found[activity] = [*filter(None, scored)]
        return found

    found, uses = ranked(search, messages, count, prepare), messages.words[TOKENISER].counts()
    for column, activity in enumerate(verdicts):
        of_activity = Scorer.among(scorer.arrays, [column])
        for incident in found.setdefault(activity, []):
            incident.words = _telling_words(of_activity, messages, uses, incident)
    return found


def _scored(said: Messages, column: int, usual: float, rows: np.ndarray, windows: int) -> Incident | None:
    """By how many more different lines match than the `usual` share. One player's further ones count ever less."""
    matches, telling = said.extra["telling"][rows, column], np.zeros(len(rows))
    order = np.argsort(-matches, kind="stable")
    different = order[np.unique(said.extra["words"][rows[order]], return_index=True)[1]]
    telling[different] = matches[different]
    # A verdict on an incident is on the few lines that were shown. The rest must not bring it back.
    if not telling.any() or said.extra["refused"][rows, column].sum() >= min(telling.sum(), LINES_SHOWN):
        return None
    each = np.bincount(np.unique(said.speaker[rows], return_inverse=True)[1], telling)
    lines = float(np.minimum(each, 1 + np.log(np.maximum(each, 1))).sum())
    strong = lines >= _FIXED_BAR if len(said) < _FEWEST_LINES else None if lines > _LEAST_LINES else False
    telling[telling < telling.max() / 3] = 0
    return Incident(lines - usual * len(rows), rows, telling, windows, strong=strong).trimmed()


def _telling_words(scorer: Scorer, messages: Messages, uses: np.ndarray, incident: Incident) -> list[str]:
    """Those of the matching lines that are rare, and by themselves like the examples."""
    words = messages.words[TOKENISER]
    said = incident.telling @ words[incident.rows].matrix(len(uses))
    spelt = [words.vocabulary[word] for word in np.flatnonzero(said).tolist()]
    closeness = np.maximum(scorer.word_scores(spelt)[:, 0], 0.01)
    worth = said[said > 0] ** 0.5 * closeness * np.log((uses.max() + 2) / (uses[said > 0] + 1))
    return shown_words(zip(spelt, worth, strict=True))
