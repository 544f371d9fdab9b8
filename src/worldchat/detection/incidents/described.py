"""The incidents that sound like a description.

The windows' scores propose them, as in the model `described`. The scorer then reads each one's most telling lines,
and counts those that do sound like it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, texts_of
from worldchat.descriptions.scorer import MATCH, TOKENISER
from worldchat.detection.hits import shown_words
from worldchat.detection.incidents.finding import (
    LINES_SHOWN,
    Found,
    Incident,
    best_apart,
    merge_windows,
    ranked,
)
from worldchat.detection.models.described.context import window_scores
from worldchat.detection.models.described.descriptions import Descriptions

_LINES_READ = 20
# Set on two quiet Minecraft servers, with model-written scenes among their chat.
_HALF_MATCH, _SOFTNESS, _FAINT = MATCH, 0.7, 0.2
# One line makes no incident. A log of fewer lines than these says nothing of chance, so there a bar is fixed.
_LEAST_SCORE, _FEWEST_LINES, _FIXED_BAR = 1.5, 100, 2.5
# A line that its speaker says more often than this is a habit, such as a battle cry, and counts for less.
_HABIT = 4


def described_incidents(
    descriptions: Descriptions,
    messages: Messages,
    grid: Grid,
    count: int,
    activities: Sequence[str] = (),
    verdicts: Mapping[str, Mapping[int, bool]] | None = None,
) -> dict[str, list[Incident]]:
    """The `count` best of these activities, by default of all. `verdicts` are by activity and row of the chat."""
    activities = activities or descriptions.activities
    columns = [descriptions.activities.index(activity) for activity in activities]
    read: dict[int, np.ndarray] = {}

    def prepare(said: Messages) -> Messages:
        words = said.words[TOKENISER]
        # Lines of the same words have the same sum.
        sums = words.sums(np.random.default_rng(0).integers(1 << 30, size=len(words.vocabulary))).astype(int)
        _, line, times = np.unique(sums * len(said.speakers) + said.speaker, False, True, True)
        weights, fresh = descriptions.weights(said)[:, columns], np.minimum(_HABIT / times[line], 1)
        return replace(said, extra={"weights": weights, "words": sums, "fresh": fresh})

    def find(said: Messages, count: int) -> Found:
        groups, weights, texts = Groups.of(said, grid), said.extra["weights"], texts_of(said)
        wanted, proposed = min(15 * count, max(150, count * 3 // 2)), []
        for number, scores in enumerate(window_scores(said, groups, weights)):
            for windows in merge_windows(groups, scores, wanted):
                rows = groups.rows_of(windows, said)
                # The most telling lines, and each set of words once.
                order = np.argsort(-weights[rows, number], kind="stable")
                first = np.unique(said.extra["words"][rows[order]], return_index=True)[1]
                proposed.append((number, rows, order[np.sort(first)[:_LINES_READ]], len(windows)))
        positions = texts.positions
        new = [
            *{row for _, rows, places, _ in proposed for row in rows[places] if positions[row] not in read}
        ]
        scores = descriptions.scorer.scores(texts[np.array(new, int)].read(), texts.encoder)[:, columns]
        read.update(zip(positions[new], expit((scores - _HALF_MATCH) / _SOFTNESS), strict=True))
        found: dict[str, list[Incident]] = {activity: [] for activity in activities}
        for number, rows, places, windows in proposed:
            matches, judged = np.zeros(len(rows)), (verdicts or {}).get(activities[number], {})
            matches[places] = [read[row][number] for row in positions[rows[places]]]
            found[activities[number]] += _scored(said, rows, matches, windows, judged)
        return {activity: best_apart(incidents, count) for activity, incidents in found.items()}

    found = ranked(find, messages, count, prepare)
    return {
        name: [*_with_words(descriptions, name, messages, found[name])]
        for name in activities
        if name in found
    }


def _scored(
    said: Messages, rows: np.ndarray, matches: np.ndarray, windows: int, verdicts: Mapping[int, bool]
) -> list[Incident]:
    """By the number of its lines that match, of which one player's further ones count ever less. None if refused."""
    # Faint matches fade, or any long talk would add up to a strong one.
    telling = matches * np.minimum(matches / _FAINT, 1) * said.extra["fresh"][rows]
    verdict = np.array([verdicts.get(row, -1) for row in texts_of(said)[rows].positions.tolist()])
    telling = np.where(verdict < 0, telling, verdict)
    # A verdict on an incident is on the few lines that were shown. The rest must not bring it back.
    if (refused := np.count_nonzero(verdict == 0)) and refused >= min(telling.sum(), LINES_SHOWN):
        return []
    each = np.bincount(np.unique(said.speaker[rows], return_inverse=True)[1], telling)
    score = float(np.minimum(each, 1 + np.log(np.maximum(each, 1))).sum())
    strong = score >= _FIXED_BAR if len(said) < _FEWEST_LINES else None if score >= _LEAST_SCORE else False
    # Only lines that match are shown, and so judged.
    telling = np.where(telling >= telling.max() / 3, telling, 0)
    return [Incident(score, rows, telling, windows, strong=strong).trimmed(0)]


def _with_words(
    descriptions: Descriptions, activity: str, messages: Messages, incidents: list[Incident]
) -> Iterator[Incident]:
    """The telling words are those of the matching lines that are rare and by themselves like the examples."""
    words, column = messages.words[TOKENISER], descriptions.activities.index(activity)
    uses = descriptions.vocabulary.translate(descriptions.arrays["uses"], words.vocabulary)
    for incident in incidents:
        said = incident.telling @ words[incident.rows].matrix(len(uses))
        ids = np.flatnonzero(said)
        spelt = [words.vocabulary[word] for word in ids]
        closeness = np.maximum(descriptions.scorer.word_scores(spelt)[:, column], 0.01)
        worth = said[ids] ** 0.5 * closeness * np.log((uses.max(initial=0) + 2) / (uses[ids] + 1))
        yield replace(incident, words=shown_words(zip(spelt, worth, strict=True)))
