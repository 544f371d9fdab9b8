"""When and to whom each type of event happens, the words around it, and the stories of the largest."""

import numpy as np

from worldchat.history.happenings import COMING_AND_GOING, Happening
from worldchat.report.page.run import Row, Run, grouped
from worldchat.times import seconds

_MOST_TYPES = 12
_MOST_LISTED = 8
_WORDS = 12
_MOST_LINES = 80


def event_profiles(run: Run) -> Row:
    times = grouped(run.results.rows("event_times"), "type", "unit")
    players = grouped(run.results.rows("event_players") if run.quotes else [], "type")
    names = grouped(run.results.rows("event_names"), "type")
    words = grouped(run.shown(run.results.rows("event_words"), "word"), "type", "speakers", "side")
    types = sorted(run.results.rows("event_types"), key=lambda row: row["type"] in COMING_AND_GOING)
    types = types[:_MOST_TYPES]
    for row in types:
        kind = row["type"]
        row["hours"], row["weekdays"] = (
            [t["events"] for t in times[kind, unit]] for unit in ("hour", "weekday")
        )
        row["top_players"] = players.get(kind, [])[:_MOST_LISTED]
        # An event's name may be any line of a log. One that seldom recurs may be a sign's or a pet's.
        row["names"] = [name for name in names.get(kind, []) if run.quotes or name["events"] >= 3][
            :_MOST_LISTED
        ]
        row["words"] = {
            speakers: {side: _readable(words.get((kind, speakers, side), [])) for side in ("before", "after")}
            for speakers in ("participants", "others")
        }
    return {
        "types": types,
        "all_types": len(np.unique(run.events.type)),
        "window": seconds(run.settings.report.window),
    }


def _readable(words: list[Row]) -> list[Row]:
    """The strongest words, with the short ones last, since those are mostly grammar."""
    return sorted(words[:_WORDS], key=lambda row: len(row["word"]) < 4)


def stories(run: Run) -> Row:
    def described(row: Row) -> Happening:
        at = run.history.happenings.find(row["event"])
        assert at is not None
        return run.history.happenings.describe([at])[0]

    stories = []
    for lines in grouped(run.results.rows("stories"), "event").values():
        telling = sorted(range(len(lines)), key=lambda line: -lines[line]["score"])[:_MOST_LINES]
        shown = [lines[line] for line in sorted(telling)] if run.quotes else []
        stories.append(
            {
                "event": described(lines[0]),
                "messages": len(lines),
                "speakers": len({line["speaker"] for line in lines}),
                "before": [line for line in shown if line["time"] <= line["event_time"]],
                "after": [line for line in shown if line["time"] > line["event_time"]],
            }
        )
    # A feud is listed once.
    untold = {(one.type, one.run): one for one in map(described, run.book.rows("untold"))}
    return {
        "stories": stories,
        "untold": [*untold.values()],
        "quality": run.results.rows("story_quality") if run.settings.simulated else [],
    }
