"""The report's sections on what happened, the players, stories, events, the map, conversations and roles.

Each is a function from the results to the values of a template.
"""

from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from worldchat.config.settings import Settings
from worldchat.corpus.messages import Messages
from worldchat.detection.summaries import beat_count
from worldchat.history.gathering import COMING_AND_GOING, LAG, Happening
from worldchat.history.logbook import Logbook
from worldchat.history.overview import Overview, is_public, quotes
from worldchat.report.atlas import Tiles, region_colour
from worldchat.report.privacy import Privacy, shown
from worldchat.report.prose import standouts
from worldchat.results.arrays import read_arrays, release
from worldchat.results.files import read_document
from worldchat.results.tables import Row, grouped, rows_of
from worldchat.times import MICROSECONDS, seconds

_MOST_ACTIVITIES = 12
_FLAGGED, _INCIDENTS = 3, 10
_LINES = 6


def happened(book: Logbook, privacy: Privacy) -> Row:
    # What the logs have anyway comes last, and before it what has only weak matches.
    logged = {activity["name"] for activity in book.settings.logged_activities}
    rows = sorted(
        book.results.rows("incidents"), key=lambda row: (row["activity"] in logged, row["match"] == "weak")
    )
    # A trained model reads the first grid that has learnt the activity.
    judged = grouped([row for row in book.results.rows("detection") if row["auc"]], "activity", "model")
    unproven = {key for key, grids in judged.items() if key[1] != "described" and not beat_count(grids[0])}
    rows = [row for row in rows if (row["activity"], row["model"]) not in unproven]
    incidents, count = {}, _LINES if privacy.quotes else 0
    for activity in list(grouped(rows, "activity"))[:_MOST_ACTIVITIES]:
        found = book.happenings.incidents(activity)[:_INCIDENTS]
        lines = quotes(book, found, count)
        incidents[activity] = list(zip(map(privacy.shareable, found), lines, strict=True))
    flagged, rest = privacy.findings(Overview(book, book.whole, lines=count), count // 2)
    return {
        "top": flagged[:_FLAGGED] + rest,
        "standouts": standouts(book) if privacy.quotes else [],
        "has_players": not (book.results.status("players") or {"reason": "not run"})["reason"],
        "incidents": incidents,
    }


_MOST_LISTINGS = 2500
_MOST_BEFRIENDED = 1000
_MOST_LEADS = 25
_MOST_LISTED = 10
_LEADERS = 5
_ENDINGS = ("e", "es", "s", "er", "ers", "ing")


def players(book: Logbook, privacy: Privacy) -> Row:
    directory, leads, floods = (book.results.rows(table) for table in ("directory", "bots", "floods"))
    by_role = grouped(directory, "role")
    # Each role keeps its first listings, so that a long one does not crowd the others out.
    listed = [row for rows in by_role.values() for row in rows[: max(1, _MOST_LISTINGS // len(by_role))]]
    # One figure stands for a player in a role, here and among the leaders.
    ranked = grouped(book.results.rows("player_roles"), "role", "player")
    listed = [row | next(iter(ranked.get((row["role"], row["player"]), [])), {}) for row in listed]
    everyone = book.people.everyone
    named = {
        "listed": listed,
        "leads": leads[:_MOST_LEADS],
        "lines": book.people.shown_lines([lead["player"] for lead in leads[:_MOST_LEADS]]),
        "friends": _friends(book, everyone),
        "active": everyone[:_MOST_LISTED],
        "leaders": book.people.role_leaders(_LEADERS),
        "trends": book.people.trends(everyone, book.whole),
        "floods": _largest([row for row in floods if row["text"] not in privacy.confided], "messages"),
    }
    return {name: value if privacy.quotes else type(value)() for name, value in named.items()} | {
        "notes": read_document(book.results.player_notes),
        "roles": Counter(row["role"] for row in directory).most_common(),
        "keywords": {role: role_keywords(role, book.settings) for role in by_role},
        "all_listings": len(directory),
        "all_leads": len(leads),
        "all_floods": len(floods),
    }


def newcomers(book: Logbook, privacy: Privacy | None) -> Row:
    months, named = book.results.rows("retention"), not privacy or privacy.quotes
    players = book.results.rows("players") if months else []
    answered = [row for row in players if row["answered_by"]]
    greeters = [_answers(rows) | {"player": name} for name, rows in grouped(answered, "answered_by").items()]
    gone = book.people.trends(book.people.everyone, book.whole)["gone"] if named else []
    lines = book.people.last_lines(gone[:_MOST_LISTED])
    return _answers(answered) | {
        "months": months,
        "players": len(players),
        "once": sum(row["days"] == 1 for row in players),
        "spoke": sum(row["messages"] > 0 for row in players),
        "greeters": _largest(greeters if named else [], "answered"),
        "gone": gone[:_MOST_LISTED],
        "all_gone": len(gone),
        "last_lines": {name: [*filter(is_public, said)] for name, said in lines.items()},
    }


def _answers(answered: list[Row]) -> Row:
    wait = np.median([row["answered_after_s"] for row in answered] or [0]) * MICROSECONDS
    return {"answered": len(answered), "wait": wait, "returned": sum(row["days"] > 1 for row in answered)}


def role_keywords(role: str, settings: Settings) -> str:
    """What a search for this role may type: the forms of its name and its activity's, so trader finds seller."""
    names = [role, *(entry.activity for entry in settings.roles.taxonomy if role in entry.roles)]
    words = " ".join(names).lower().split()
    stems = [word.removesuffix("ing").removesuffix("er") for word in words]
    return " ".join(dict.fromkeys([*words, *(stem + ending for stem in stems for ending in _ENDINGS)]))


def _largest(rows: list[Row], column: str) -> list[Row]:
    return sorted(rows, key=lambda row: -row[column])[:_MOST_LISTED]


def _friends(book: Logbook, everyone: list[Row]) -> dict[str, dict[str, list[Row]]]:
    """The suggestions of each kind for those who talk most."""
    talkers = [row["player"] for row in everyone[:_MOST_BEFRIENDED]]
    table = book.results.table("friends").filter(pc.field("player").isin(pa.array(talkers, pa.string())))
    suggested = grouped(rows_of(table), "player")
    return {player: grouped(suggested[player], "kind") for player in talkers if player in suggested}


_MOST_TYPES = 12
_MOST_NAMES = 8
_WORDS = 12
_MOST_LINES = 80


def event_profiles(book: Logbook, privacy: Privacy) -> Row:
    times = grouped(book.results.rows("event_times"), "type", "unit")
    players = grouped(book.results.rows("event_players") if privacy.quotes else [], "type")
    names = grouped(book.results.rows("event_names"), "type")
    words = grouped(shown(book.results.rows("event_words"), "word", privacy), "type", "speakers", "side")
    types = sorted(book.results.rows("event_types"), key=lambda row: row["type"] in (*COMING_AND_GOING, LAG))
    types = types[:_MOST_TYPES]
    for row in types:
        kind = row["type"]
        row |= {f"{unit}s": [t["events"] for t in times[kind, unit]] for unit in ("hour", "weekday")}
        row["top_players"] = players.get(kind, [])[:_MOST_NAMES]
        # An event's name may be any line of a log. One that seldom recurs may be a sign's or a pet's.
        row["names"] = [n for n in names.get(kind, []) if privacy.quotes or n["events"] >= 3][:_MOST_NAMES]
        row["words"] = {
            speakers: {side: _readable(words.get((kind, speakers, side), [])) for side in ("before", "after")}
            for speakers in ("participants", "others")
        }
    return {
        "types": types,
        "all_types": book.query("SELECT count(*) FROM (SELECT DISTINCT type FROM events)")[0][0].as_py(),
        "window": seconds(book.settings.report.window),
    }


def _readable(words: list[Row]) -> list[Row]:
    """The strongest words, with the short ones last, since those are mostly grammar."""
    return sorted(words[:_WORDS], key=lambda row: len(row["word"]) < 4)


def stories(book: Logbook, privacy: Privacy) -> Row:
    def described(row: Row) -> Happening:
        at = book.happenings.find(row["event"])
        assert at is not None
        return book.happenings.describe([at])[0]

    by_event = grouped(book.results.rows("stories"), "event")
    stories = [_story(lines, privacy) | {"event": described(lines[0])} for lines in by_event.values()]
    # A feud is listed once.
    untold = {(one.type, one.run): one for one in map(described, book.results.rows("untold"))}
    return {
        "stories": stories,
        "untold": [*untold.values()],
        "quality": book.results.rows("story_quality") if book.settings.simulated else [],
    }


def _story(lines: list[Row], privacy: Privacy) -> Row:
    public = (number for number, line in enumerate(lines) if line["id"] not in privacy.withheld)
    telling = sorted(public, key=lambda line: -lines[line]["score"])[:_MOST_LINES]
    told = [lines[line] for line in sorted(telling)] if privacy.quotes else []
    # A reason may give a word of its line.
    told = [line | {"reason": ""} if privacy.redact(line["text"]) != line["text"] else line for line in told]
    return {"messages": len(lines), "speakers": len(grouped(lines, "speaker")), "told": told}


_SIDE = 500
_MOST_REGIONS = 60
# Types of event that get a small map each, and the pixels within which their events share a circle.
_MOST_KINDS, _SPOT = 12, 16
_MOST_LANDMARKS = 200


def world_map(book: Logbook, privacy: Privacy | None) -> Row:
    """Each region is one outline, so that it can be pointed at."""
    about = read_document(book.results.map_about)
    segments = book.results.table("map_segments")
    x, y, region = (segments[name].to_numpy() for name in ("x", "y", "region"))
    rest = min(about["regions"], _MOST_REGIONS)
    region = np.minimum(region.astype(int), rest)
    tiles = Tiles(x, y, region, about["square"])
    left, right, bottom, top = tiles.bounds
    scale = _SIDE / max(right - left, top - bottom)

    def place(east: float, north: float) -> Row:
        return {"x": round(float((east - left) * scale), 1), "y": round(float((top - north) * scale), 1)}

    terms = grouped(shown(book.results.rows("map_terms"), "term", privacy), "region")
    regions = [
        {
            "number": number,
            "rest": number == rest,
            "share": size / len(region),
            "colour": Markup(region_colour(number, rest)),
            "terms": [row["term"] for row in terms.get(number, [])[:_WORDS] if number < _MOST_REGIONS],
            "outline": Markup(tiles.outline(number)),
        }
        for number, size in enumerate(np.bincount(region).tolist())
    ]
    kinds: dict[str, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for row in book.results.rows("map_events"):
        middle = row["x"] + about["square"] / 2, row["y"] + about["square"] / 2
        if tiles.in_view(*middle):
            spot = tuple(round(at / _SPOT) * _SPOT for at in place(*middle).values())
            kinds[row["type"]][spot] += row["events"]
    landmarks = [mark for mark in about["landmarks"] if tiles.in_view(mark["x"], mark["y"])]
    return {
        "about": about,
        "segments": len(region),
        "tiles": tiles,
        "size": place(right, bottom),
        "tile": float(tiles.side * scale),
        "origin": place(tiles.x.min(), tiles.y.min()),
        "regions": regions,
        "landmarks": [mark | place(mark["x"], mark["y"]) for mark in landmarks[:_MOST_LANDMARKS]],
        "events": [place(*event) for event in about["events"] if tiles.in_view(*event)],
        "kinds": sorted(kinds.items(), key=lambda kind: -kind[1].total())[:_MOST_KINDS],
        "terrain": book.results.rows("map_terrain") if book.settings.simulated else [],
    }


_LENGTHS = {"1": 1, "2": 2, "3–4": 3, "5–9": 5, "10–19": 10, "20–49": 20, "50+": 50}
_MOST_LABELS = 14


def conversations(book: Logbook, privacy: Privacy) -> Row:
    found, methods = read_arrays(book.results.found_conversations)
    sides = grouped(book.results.rows("grouping"), "side")
    side = next((side for side in ("test", "dev", "train") if side in sides), None)
    return {
        "models": {
            Markup(model): _lengths(found[model], book.messages) | {"method": methods[model]}
            for model in ("best", "paper")
        },
        "labels": [Markup(label) for label in _LENGTHS],
        "side": side,
        "judged": {row["model"]: row for row in sides.get(side, [])},
        "sweep": book.results.rows("freshness"),
        "freshness": seconds(book.settings.conversations.freshness),
    }


def _lengths(conversation: np.ndarray, messages: Messages) -> Row:
    # np.bincount would take 16 bytes a message.
    lengths = np.zeros(len(messages), np.int32)
    for rows in messages.stretches():
        np.add.at(lengths, conversation[rows], np.int32(1))
        release(conversation)
    lengths = lengths[lengths > 0]
    counts, _ = np.histogram(lengths, [*_LENGTHS.values(), np.inf])
    return {"count": len(lengths), "mean": float(lengths.mean()), "lengths": counts.tolist()}


def roles(book: Logbook, privacy: Privacy) -> Row:
    tasks = [_labelled(book, task) for task in ("activity", "role")]
    return {"sheet": read_document(book.results.sheet_note)["path"], "tasks": tasks}


def _labelled(book: Logbook, task: str) -> Row:
    rows = partial(book.results.rows, task=task)
    shares = (row for row in rows("label_shares") if row["found"])
    return {
        "name": Markup(task),
        "shares": sorted(shares, key=lambda row: -row["found"])[:_MOST_LABELS],
        "tested": {row["model"]: row for row in rows("labelling", side="test")},
        "tests": rows("labelling_tests"),
        "confusion": _confusion(rows("confusion", model="best")),
    }


def _confusion(cells: list[Row]) -> Row:
    """The commonest labels, each with its guesses' counts and their shares of its row."""
    totals = Counter({label: sum(c["count"] for c in row) for label, row in grouped(cells, "label").items()})
    labels = [label for label, _ in totals.most_common(_MOST_LABELS)]
    counts = {(cell["label"], cell["predicted"]): cell["count"] for cell in cells}
    return {
        label: [(count := counts.get((label, guess), 0), count / totals[label]) for guess in labels]
        for label in labels
    }
