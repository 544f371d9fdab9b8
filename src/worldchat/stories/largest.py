"""The stories that a run tells unasked: those of its largest events.

Where the truth is known, they are judged beside the simple rule 'participants, near in time'.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.results.parquet import take_rows
from worldchat.stories.excerpt import Excerpt, Language, is_player
from worldchat.stories.query import queries_of
from worldchat.stories.story import tell
from worldchat.stories.storyteller import Storyteller
from worldchat.times import MICROSECONDS

_STORIES = 10
# Many events have no story, so more are tried than told.
_TRIED = 200
_ROUTINE = {"join", "leave", "reconnect", "lag"}
COLUMNS = ["event", "event_time", "type", "name", "party"]
COLUMNS += ["id", "time", "speaker", "channel", "text", "score", "reason"]
SIMPLE_RULE = "participants, near in time"
# The rule's window in seconds: the best that benchmarks/fit_stories.py finds for it.
SIMPLE_WINDOW = (480, 0)


def largest_stories(
    teller: Storyteller, events: Events, activities: list[dict]
) -> tuple[list[pa.Table], pa.Table]:
    """The stories, and the events passed over on the way because no line was matched.

    Events of several players come first, and then those of an activity. Routine ones count only as an activity's.
    """
    wanted = np.zeros(len(events), bool)
    for activity in activities:
        wanted[events.of(activity).row] = True
    routine = np.array([name.casefold() in _ROUTINE for name in events.types], bool)[events.type]
    # Then the largest, and of equals the latest.
    order = np.lexsort((events.party, wanted, events.party > 1))[::-1]
    table = take_rows(teller.events, order[(wanted | ~routine)[order]][:_TRIED])
    excerpts = [*teller.around(queries_of(table))]
    about = table.select(["id", "time", "type", "name"]).rename_columns(COLUMNS[:4])
    about = about.append_column("party", pa.array([len(one.query.players) for one in excerpts], pa.int64()))
    stories: list[pa.Table] = []
    told: set[str] = set()
    untold = []
    for number, excerpt in enumerate(excerpts):
        story = teller.tell(excerpt)
        ids = set(story["id"].to_pylist())
        if not ids:
            untold.append(number)
        # Events that follow each other closely share one story.
        elif 2 * len(ids & told) <= len(ids):
            told |= ids
            event = about.take([number] * len(story))
            stories.append(pa.table([*event.columns, *story.select(COLUMNS[5:]).columns], COLUMNS))
            if len(stories) == _STORIES:
                break
    return stories, about.take(np.array(untold[:_STORIES], np.int64))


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


def judge(cases: Iterable[tuple[Excerpt, Language | None, Mapping[str, str]]], threshold: float) -> pa.Table:
    """Pools all messages of all events. A case's truth gives each id's speaker, with the call first."""
    tallies = {method: Counter[str]() for method in ("search", "search without a model", SIMPLE_RULE)}
    for excerpt, language, truth in cases:
        absent_call = {call for call in list(truth)[:1] if truth[call] not in excerpt.query.players}
        stories = [tell(excerpt, known, threshold, explain=False) for known in (language, None)]
        stories.append(simple_story(excerpt))
        unrelated = set(stories[-1]["id"].to_pylist()) - set(truth)
        for tally, story in zip(tallies.values(), stories, strict=True):
            found = set(story["id"].to_pylist())
            tally.update(events=1, found=len(found), true=len(truth), right=len(found & set(truth)))
            tally.update(absent_callers=len(absent_call), calls_found=len(absent_call & found))
            tally.update(unrelated=len(unrelated), left_out=len(unrelated - found))
    return pa.Table.from_pylist([{"method": name, **_figures(tally)} for name, tally in tallies.items()])


def _figures(tally: Counter[str]) -> dict[str, float | None]:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    return {
        "events": tally["events"],
        "messages": tally["found"],
        "precision": share(tally["right"], tally["found"]),
        "recall": share(tally["right"], tally["true"]),
        "f": share(2 * tally["right"], tally["found"] + tally["true"]),
        "absent_callers": tally["absent_callers"],
        "callers_found": share(tally["calls_found"], tally["absent_callers"]),
        "unrelated": tally["unrelated"],
        "unrelated_left_out": share(tally["left_out"], tally["unrelated"]),
    }
