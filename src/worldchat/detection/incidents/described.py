"""The incidents that sound like a description.

The windows' scores propose them, as in the model `described`. Those scores are relative: the quietest server has
a highest one. So the scorer then reads each one's most telling lines, and counts those that do sound like it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from worldchat.corpus.grids import Grid
from worldchat.corpus.groups import Groups
from worldchat.corpus.messages import Messages, texts_of
from worldchat.corpus.tokenisers import chat
from worldchat.descriptions.scorer import MATCH, TOKENISER, built_in_lines
from worldchat.detection.incidents.finding import (
    LINES_SHOWN,
    WORDS_SHOWN,
    Found,
    Incident,
    best_apart,
    merge_windows,
    ranked,
)
from worldchat.detection.incidents.unusual import is_telling
from worldchat.detection.models.described.context import window_scores
from worldchat.detection.models.described.descriptions import Descriptions

_LINES_READ = 20
# Set on two quiet Minecraft servers, with model-written scenes among their chat.
_HALF_MATCH, _SOFTNESS, _FAINT = MATCH, 0.7, 0.2
STRONG = 2.5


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
    wanted = max(150, count * 3 // 2)

    def find(said: Messages) -> Found:
        groups, weights = Groups.of(said, grid), descriptions.weights(said)[:, columns]
        found, by_activity = {}, zip(activities, window_scores(said, groups, weights), weights.T, strict=True)
        for activity, scores, weight in by_activity:
            proposed = []
            for windows in merge_windows(groups, scores, wanted):
                rows = groups.rows_of(windows, said)
                proposed.append(Incident(float(scores[windows[0]]), rows, weight[rows], len(windows)))
            column, judged = descriptions.activities.index(activity), (verdicts or {}).get(activity, {})
            read = best_apart(_read(descriptions, column, said, best_apart(proposed, wanted), judged), count)
            found[activity] = _with_words(descriptions, column, said, read)
        return found

    return ranked(find, messages, count)


def _read(
    descriptions: Descriptions,
    column: int,
    messages: Messages,
    proposed: list[Incident],
    verdicts: Mapping[int, bool],
) -> list[Incident]:
    """Scores each incident by the number of its lines that match, where a repeated line counts once."""
    if not proposed:
        return []
    texts, chosen = texts_of(messages), [_distinct_lines(messages, one)[:_LINES_READ] for one in proposed]
    lines = texts[np.concatenate([one.rows[places] for one, places in zip(proposed, chosen, strict=True)])]
    matches = expit(
        (descriptions.scorer.scores(lines.read(), lines.encoder)[:, column] - _HALF_MATCH) / _SOFTNESS
    )
    # Faint matches fade, or any long talk would add up to a strong one.
    matches = np.split(matches * np.minimum(matches / _FAINT, 1), np.cumsum([*map(len, chosen)])[:-1])
    yes, no = ([row for row in verdicts if verdicts[row] == given] for given in (True, False))
    read = []
    for incident, places, match in zip(proposed, chosen, matches, strict=True):
        telling, rows = np.zeros(len(incident.rows)), texts[incident.rows].positions
        telling[places] = match
        telling[np.isin(rows, yes)], telling[refused := np.isin(rows, no)] = 1, 0
        # A verdict on an incident is on the few lines that were shown. The rest must not bring it back.
        if refused.any() and refused.sum() >= min(telling.sum(), LINES_SHOWN):
            continue
        # Only lines that match are shown, and so judged.
        score, telling = float(telling.sum()), np.where(telling >= telling.max() / 3, telling, 0)
        read.append(replace(incident, score=score, telling=telling, strong=score >= STRONG).trimmed(0))
    return read


def _distinct_lines(messages: Messages, incident: Incident) -> np.ndarray:
    """Places in the incident's rows, the most telling first, of the first line with each set of words."""
    order = np.argsort(-incident.telling, kind="stable")[: 50 * _LINES_READ]
    words = messages.words[TOKENISER][incident.rows[order]]
    sets = [frozenset(own.tolist()) for own in np.split(words.flat, words.offsets[1:-1])]
    return order[sorted({own: place for place, own in reversed([*enumerate(sets)])}.values())]


def _with_words(
    descriptions: Descriptions, column: int, messages: Messages, incidents: list[Incident]
) -> list[Incident]:
    """The telling words are those of the matching lines that are rare and by themselves like the examples."""
    words = messages.words[TOKENISER]
    said: list[Counter[int]] = []
    for incident in incidents:
        said.append(Counter())
        for line in np.flatnonzero(incident.telling)[:_LINES_READ]:
            own = words[incident.rows[[line]]].flat.tolist()
            said[-1].update(dict.fromkeys(own, incident.telling[line] + 1e-9))
    ids = [word for word in sorted(set().union(*said)) if is_telling(words.vocabulary[word])]
    closeness = descriptions.scorer.word_scores([words.vocabulary[word] for word in ids])[:, column]
    uses = descriptions.vocabulary.translate(descriptions.arrays["uses"], words.vocabulary)
    idf = np.log((uses.max(initial=0) + 2) / (uses[ids] + 1))
    # "my" and "he" speak for an accusation, but tell a reader nothing.
    everyday = Counter(word for line in built_in_lines("ordinary") for word in chat(line))
    idf /= [1 + everyday[words.vocabulary[word]] / 3 for word in ids]
    worth = dict(zip(ids, np.maximum(closeness, 0.01) * idf, strict=True))
    named = []
    for incident, counts in zip(incidents, said, strict=True):
        told = {word: counts[word] ** 0.5 * worth[word] for word in counts if word in worth}
        best = sorted(told, key=lambda word: -told[word])[:WORDS_SHOWN]
        shown = [words.vocabulary[word] for word in best if told[word] >= told[best[0]] / 10]
        named.append(replace(incident, words=shown))
    return named
