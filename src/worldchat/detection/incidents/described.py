"""The incidents that sound like a description.

The windows' scores propose them, as in the model `described`. Those scores are relative: the quietest server has
a highest one. So the encoder then reads each one's most telling lines, and counts those that do sound like it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from worldchat.corpus.encoder import Encoder
from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages
from worldchat.detection.incidents.finding import (
    WORDS_SHOWN,
    Found,
    Incident,
    best_apart,
    merge_windows,
    ranked,
)
from worldchat.detection.incidents.unusual import is_telling
from worldchat.detection.models.described.context import window_scores
from worldchat.detection.models.described.descriptions import (
    EVERYDAY,
    TOKENISER,
    Descriptions,
    encoder_of,
    texts_of,
)

_LINES_READ = 20
# These were set on two quiet Minecraft servers, with model-written scenes among their chat.
_EVERYDAY_WEIGHT, _HALF_MATCH, _SOFTNESS, _FAINT = 0.35, 0.24, 0.05, 0.2
STRONG = 3.5
_SAME_AS_AN_EXAMPLE = 0.65


def described_incidents(
    descriptions: Descriptions, messages: Messages, grid: Grid, count: int, activities: Sequence[str] = ()
) -> dict[str, list[Incident]]:
    """The `count` best of these activities, by default of all."""
    activities = activities or descriptions.activities
    columns = [descriptions.activities.index(activity) for activity in activities]
    wanted = max(150, count * 3 // 2)

    def find(said: Messages) -> Found:
        groups, weights = Groups.of(said, grid), descriptions.weights(said)[:, columns]
        found, by_activity = {}, zip(activities, window_scores(said, groups, weights), weights.T, strict=True)
        for activity, scores, weight in by_activity:
            proposed = []
            for windows in merge_windows(groups, scores, wanted):
                rows = groups.rows_of(windows, said)
                proposed.append(Incident(float(scores[windows[0]]), rows, weight[rows], len(windows)))
            found[activity] = _read(descriptions, activity, said, best_apart(proposed, wanted), count)
        return found

    return ranked(find, messages, count)


def _read(
    descriptions: Descriptions, activity: str, messages: Messages, proposed: list[Incident], count: int
) -> list[Incident]:
    """Scores each incident by the number of its lines that match, where a repeated line counts once."""
    if not proposed:
        return []
    chosen = [_distinct_lines(messages, incident)[:_LINES_READ] for incident in proposed]
    rows = np.concatenate([incident.rows[own] for incident, own in zip(proposed, chosen, strict=True)])
    matcher = _Matcher(descriptions, activity, encoder_of(messages))
    matches = np.split(
        matcher.matches(texts_of(messages)[rows].vectors()), np.cumsum([*map(len, chosen)])[:-1]
    )
    read, trusted = [], activity not in descriptions.about["foreign"]
    for incident, own, match in zip(proposed, chosen, matches, strict=True):
        telling = np.zeros(len(incident.rows))
        telling[own], score = match, float(match.sum())
        read.append(replace(incident, score=score, telling=telling, strong=score >= STRONG and trusted))
    best = [incident.trimmed(incident.telling.max() / 10) for incident in best_apart(read, count)]
    return _with_words(descriptions, matcher, messages, best)


def _distinct_lines(messages: Messages, incident: Incident) -> np.ndarray:
    """Places in the incident's rows, the most telling first, of the first line with each set of words."""
    order = np.argsort(-incident.telling, kind="stable")[: 50 * _LINES_READ]
    words = messages.words[TOKENISER][incident.rows[order]]
    sets = [frozenset(own.tolist()) for own in np.split(words.flat, words.offsets[1:-1])]
    return order[sorted({own: place for place, own in reversed([*enumerate(sets)])}.values())]


class _Matcher:
    """Compares lines with one activity's examples, on a scale that holds in any log."""

    def __init__(self, descriptions: Descriptions, activity: str, encoder: Encoder) -> None:
        self._examples = descriptions.examples_of(activity)
        self._gist = self._examples.mean(axis=0) / np.linalg.norm(self._examples.mean(axis=0))
        self._unrelated = min(
            descriptions.arrays["unrelated_likeness"][descriptions.activities.index(activity)], 0.9
        )
        # Likeness to these counts against a line: a lone curse is no quarrel, and "I love you" is near "I hate you".
        everyday = encoder.encode(EVERYDAY)
        self._everyday = everyday[self.closeness(everyday) < _SAME_AS_AN_EXAMPLE]

    def closeness(self, vectors: np.ndarray) -> np.ndarray:
        """To the nearest example, and to their mean, which also draws the insults that none of them uses."""
        return self._scaled(((vectors @ self._examples.T).max(axis=1) + vectors @ self._gist) / 2)

    def matches(self, vectors: np.ndarray) -> np.ndarray:
        """From 0 to 1 for each line. Faint matches fade, or any long talk would add up to a strong one."""
        everyday = self._scaled((vectors @ self._everyday.T).max(axis=1, initial=self._unrelated))
        match = expit((self.closeness(vectors) - _EVERYDAY_WEIGHT * everyday - _HALF_MATCH) / _SOFTNESS)
        return match * np.minimum(match / _FAINT, 1)

    def _scaled(self, cosines: np.ndarray) -> np.ndarray:
        """0 for an unrelated line. Some encoders, and any in a foreign language, give those a high cosine."""
        return (cosines - self._unrelated) / (1 - self._unrelated)


def _with_words(
    descriptions: Descriptions, matcher: _Matcher, messages: Messages, incidents: list[Incident]
) -> list[Incident]:
    """The telling words are those of the matching lines that are rare and by themselves like the examples."""
    words, encoder = messages.words[TOKENISER], encoder_of(messages)
    said: list[Counter[int]] = []
    for incident in incidents:
        said.append(Counter())
        for line in np.flatnonzero(incident.telling >= incident.telling.max() / 4)[:_LINES_READ]:
            own = words[incident.rows[[line]]].flat.tolist()
            said[-1].update(dict.fromkeys(own, incident.telling[line] + 1e-9))
    ids = [word for word in sorted(set().union(*said)) if is_telling(words.vocabulary[word])]
    closeness = matcher.closeness(encoder.encode([words.vocabulary[word] for word in ids]))
    uses = descriptions.vocabulary.translate(descriptions.arrays["uses"], words.vocabulary)
    idf = np.log((uses.max(initial=0) + 2) / (uses[ids] + 1))
    worth = dict(zip(ids, np.maximum(closeness, 0.01) ** 2 * idf, strict=True))
    named = []
    for incident, counts in zip(incidents, said, strict=True):
        told = {word: counts[word] ** 0.5 * worth[word] for word in counts if word in worth}
        best = sorted(told, key=lambda word: -told[word])[:WORDS_SHOWN]
        shown = [words.vocabulary[word] for word in best if told[word] >= told[best[0]] / 10]
        named.append(replace(incident, words=shown))
    return named
