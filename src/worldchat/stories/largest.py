"""The stories that a run tells unasked: those of its largest events."""

import numpy as np
import pyarrow as pa

from worldchat.corpus.events import Events
from worldchat.results.parquet import take_rows
from worldchat.stories.archive import Archive
from worldchat.stories.query import largest_first, queries_of
from worldchat.stories.story import tell

_STORIES = 10
# An event that nobody spoke of has no story, so more are tried than told.
_TRIED = 200
_ROUTINE = {"join", "leave", "reconnect", "lag"}
COLUMNS = ["event", "event_time", "type", "name", "party"]
COLUMNS += ["id", "time", "speaker", "channel", "text", "score", "reason"]


def largest_stories(
    archive: Archive, events: Events, activities: list[dict]
) -> tuple[list[pa.Table], pa.Table]:
    """The stories, and the events passed over on the way because nobody spoke of them.

    Events of several players come first, and then those of an activity. Routine ones count only as an activity's.
    """
    wanted = np.zeros(len(events), bool)
    for activity in activities:
        wanted[events.of(activity).row] = True
    routine = np.array([name.casefold() in _ROUTINE for name in events.types], bool)[events.type]
    order = largest_first(events.party)
    order = order[(wanted | ~routine)[order]]
    order = order[np.lexsort((~wanted[order], events.party[order] < 2))]
    table = take_rows(archive.events, order[:_TRIED])
    excerpts = [*archive.around(queries_of(table))]
    about = table.select(["id", "time", "type", "name"]).rename_columns(COLUMNS[:4])
    about = about.append_column("party", pa.array([len(one.query.players) for one in excerpts], pa.int64()))
    stories: list[pa.Table] = []
    told: set[str] = set()
    untold = []
    for number, excerpt in enumerate(excerpts):
        story = tell(excerpt, archive.languages.of(excerpt.query))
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
