"""How well stories match a known truth, beside the simple rule 'participants, near in time'."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa

from worldchat.results.tables import table_of
from worldchat.stories.excerpt import Excerpt, is_player
from worldchat.stories.language import Language
from worldchat.stories.story import tell
from worldchat.times import MICROSECONDS

SIMPLE_RULE = "participants, near in time"
# The rule's window in seconds: the best that benchmarks/fit_stories.py finds for it.
SIMPLE_WINDOW = (480, 0)
_COLUMNS = ["method", "events", "messages", "precision", "recall", "f", "absent_callers", "callers_found"]
_COLUMNS += ["unrelated", "unrelated_left_out"]


@dataclass
class _Tally:
    events: int = 0
    found: int = 0
    true: int = 0
    right: int = 0
    absent_callers: int = 0
    calls_found: int = 0
    unrelated: int = 0
    unrelated_left_out: int = 0

    def add(self, found: set[str], true: set[str], absent_call: str | None, unrelated: set[str]) -> None:
        self.events += 1
        self.found += len(found)
        self.true += len(true)
        self.right += len(found & true)
        self.absent_callers += absent_call is not None
        self.calls_found += absent_call in found
        self.unrelated += len(unrelated)
        self.unrelated_left_out += len(unrelated - found)

    def figures(self) -> dict[str, float | None]:
        return {
            "events": self.events,
            "messages": self.found,
            "precision": _share(self.right, self.found),
            "recall": _share(self.right, self.true),
            "f": _share(2 * self.right, self.found + self.true),
            "absent_callers": self.absent_callers,
            "callers_found": _share(self.calls_found, self.absent_callers),
            "unrelated": self.unrelated,
            "unrelated_left_out": _share(self.unrelated_left_out, self.unrelated),
        }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def true_stories(chat: pa.Table, truth: pa.Table) -> dict[str, dict[str, str]]:
    """Under each event's id, the ids of its story in order, each with its speaker."""
    event_of = dict(zip(truth["id"].to_pylist(), truth["event"].to_pylist(), strict=True))
    stories: dict[str, dict[str, str]] = {}
    for message, speaker in zip(chat["id"].to_pylist(), chat["speaker"].to_pylist(), strict=True):
        if event := event_of.get(message):
            stories.setdefault(event, {})[message] = speaker
    return stories


def simple_story(excerpt: Excerpt, window: tuple[int, int] = SIMPLE_WINDOW) -> pa.Table:
    seconds = (excerpt.messages.time - excerpt.query.time) / MICROSECONDS
    in_time = (-window[0] <= seconds) & (seconds <= window[1])
    return excerpt.table.filter(is_player(excerpt.messages, excerpt.query.players) & in_time)


def judge(cases: Iterable[tuple[Excerpt, Language | None, Mapping[str, str]]]) -> pa.Table:
    """Pools all messages of all events. A case's truth gives each id's speaker, with the call first."""
    tallies = {method: _Tally() for method in ("search", "search without a model", SIMPLE_RULE)}
    for excerpt, language, truth in cases:
        call = next(iter(truth), None)
        absent_call = call if call is not None and truth[call] not in excerpt.query.players else None
        stories = [
            *(tell(excerpt, known, explain=False) for known in (language, None)),
            simple_story(excerpt),
        ]
        unrelated = set(stories[-1]["id"].to_pylist()) - set(truth)
        for tally, story in zip(tallies.values(), stories, strict=True):
            tally.add(set(story["id"].to_pylist()), set(truth), absent_call, unrelated)
    return table_of([{"method": name, **tally.figures()} for name, tally in tallies.items()], _COLUMNS)
