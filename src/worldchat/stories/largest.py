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
_TRIED = 40
COLUMNS = ["event", "event_time", "type", "name", "party"]
COLUMNS += ["id", "time", "speaker", "channel", "text", "score", "reason"]


def largest_stories(archive: Archive, events: Events, activities: list[dict]) -> list[pa.Table]:
    """The events of an activity come before others."""
    wanted = np.zeros(len(events), bool)
    for activity in activities:
        wanted[events.of(activity).row] = True
    order = largest_first(events.party)
    order = order[np.argsort(~wanted[order], kind="stable")]
    table = take_rows(archive.events, order[:_TRIED])
    stories: list[pa.Table] = []
    told: set[str] = set()
    for number, excerpt in enumerate(archive.around(queries_of(table))):
        story = tell(excerpt, archive.languages.of(excerpt.query))
        ids = set(story["id"].to_pylist())
        # Events that follow each other closely share one story.
        if len(ids) < 2 or 2 * len(ids & told) > len(ids):
            continue
        told |= ids
        event = table.take([number] * len(story))
        about = [*event.select(["id", "time", "type", "name"]).columns]
        about.append(pa.repeat(len(excerpt.query.players), len(story)))
        stories.append(pa.table([*about, *story.select(COLUMNS[5:]).columns], COLUMNS))
        if len(stories) == _STORIES:
            break
    return stories
