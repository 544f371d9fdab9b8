"""Each type of event: when and to whom it happens, its names, and the words before and after it."""

from worldchat.report.page.run import Row, Run, grouped
from worldchat.times import seconds

_MOST_TYPES = 12
_MOST_LISTED = 8
_WORDS = 12


def gather(run: Run, task: str) -> Row:
    times = grouped(run.rows("event_times", "value events"), "type", "unit")
    players = grouped(run.rows("event_players", "events") if run.quotes else [], "type")
    names = grouped(run.rows("event_names", "events"), "type")
    words = grouped(run.shown(run.rows("event_words", "before after"), "word"), "type", "speakers", "side")
    types = run.rows("event_types", "events players mean_party")[:_MOST_TYPES]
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
    return {"types": types, "all_types": len(run.events.types), "window": seconds(run.settings.report.window)}


def _readable(words: list[Row]) -> list[Row]:
    """The strongest words, with the short ones last, since those are mostly grammar."""
    return sorted(words[:_WORDS], key=lambda row: len(row["word"]) < 4)
