"""A made-up server with two worlds and a bad night, on which the clocks go forward. Its results are written by hand."""

import pyarrow as pa

from support.pages import ZONE, put_table
from worldchat.config.settings import Settings
from worldchat.history.flagged import FLAGGED
from worldchat.logs.masking import Mask
from worldchat.logs.names import PlayerNames
from worldchat.logs.schema import CHAT, EVENTS, TIME
from worldchat.players.profiles import PARTS
from worldchat.players.retention import retention_table
from worldchat.players.yellow_pages import rank_players
from worldchat.results.files import write_document
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet
from worldchat.results.tables import rows_of
from worldchat.times import to_microseconds

MINUTE, DAY = 60_000_000, 86_400_000_000
PLAYERS = ["Annika", "Boris", "Faye", "Gustav", "Newt", "Shopbot", "Warden"]


def at(moment):
    return to_microseconds(f"2024-{moment}", ZONE)


def _chat():
    """Time, world, speaker and text, and maybe a channel and a recipient."""
    chat = [(at("01-05 18:00") + day * DAY, "main", "Gustav", f"day {day}, it's fine") for day in range(5)]
    chat += [
        (at("01-05 19:00") + day * DAY, "main", name, "evening")
        for day in (0, 40, 80)
        for name in PLAYERS[:3]
    ]
    chat += [
        (at("03-01 10:00"), "nether", "Shopbot", "buy gold"),
        (at("03-30 12:00"), "main", "Newt", "hello?"),
    ]
    chat += [(at("03-31 01:40") + n * MINUTE, "main", "Boris", f"Annika you worm {n}") for n in range(40)]
    return [
        *chat,
        (at("03-31 01:39"), "main", "Annika", "who broke my wall? call 202-555-0143"),
        (at("03-31 01:41:10"), "main", "Faye", "a whispered remark", "tell", "Annika"),
        (at("03-31 01:41:20"), "main", "Annika", "confidential zebra report about Boris", "admin"),
        (at("03-31 01:41:30"), "nether", "Faye", "elsewhere meanwhile"),
        (at("03-31 03:21"), "main", "Boris", "my own plea", "admin"),
    ]


def _events():
    """Time, world, type, name and players, and maybe who and why."""
    events = [(at("03-31 04:00") + 2 * n * MINUTE, "main", "lag", None, []) for n in range(300)]
    events += [(at("04-02 04:00") + n * DAY, "main", "lag", None, []) for n in range(60)]
    return [
        *events,
        (at("03-30 12:05"), "main", "advancement", "Stone Age", ["Newt"]),
        (at("03-30 12:06"), "nether", "death", "fall", ["Faye"]),
        (at("03-31 01:50:05"), "main", "kick", None, ["Boris"], "Warden", "calm down"),
        (at("03-31 03:22"), "main", "ban", None, ["Boris"], "Warden", "insults, see 203.0.113.7"),
        (at("03-31 23:00"), "main", "join", None, ["Annika"]),
        (at("03-31 23:30"), "main", "death", "Zombie", ["Annika"]),
    ]


def busy_server(folder, pseudonymise=False):
    """Its settings, and the name under which the results show each player."""
    results, given = Results(folder / "results"), {"chat": ["gone.log"], "labels": str(folder / "labels")}
    activities = [{"name": name, "sounds_like": name} for name in ("abuse", "trades")]
    given |= {"timezone": ZONE, "pseudonymise": pseudonymise}
    settings = Settings.model_validate(
        {"results": str(results.root), "input": given, "activities": activities}
    )
    for path in (results.chat, results.table_file("ingest").parent, results.sessions.parent, results.jobs):
        path.mkdir(parents=True)
    shown = {name: PlayerNames(settings.input).of(name) for name in PLAYERS}
    mask = Mask(shown if pseudonymise else {})
    if pseudonymise:
        mask.save(results.mask)
        results.pseudonymised.touch()

    def table(rows, columns=None, schema=None):
        rows = [dict(zip(columns.split(), row, strict=False)) for row in rows] if columns else rows
        rows = [{key: hidden(value) for key, value in row.items()} for row in rows]
        made = pa.Table.from_pylist(rows, schema)
        times = {"start", "end", "first_seen", "last_seen"} if schema is None else set()
        return pa.table(
            {name: made[name].cast(TIME) if name in times else made[name] for name in made.column_names}
        )

    def hidden(value):
        return (
            [*map(hidden, value)]
            if isinstance(value, list)
            else mask.text(value)
            if isinstance(value, str)
            else value
        )

    chat = [(f"m{n}", *line) for n, line in enumerate(sorted(_chat()))]
    chat = table(chat, "id time world speaker text channel recipient", CHAT)
    write_parquet(results.chat / "part-0.parquet", chat)
    events = [(f"e{n}", *event) for n, event in enumerate(sorted(_events(), key=lambda event: event[0]))]
    write_parquet(results.events, table(events, "id time world type name participants by reason", EVENTS))
    put_table(results, "ingest", table([("minecraft", len(events))], "format events"))
    _add_findings(results, table, rows_of(chat), shown)
    _add_players(results, table)
    return settings, shown


def _add_findings(results, table, lines, shown):
    about = {"activity": "abuse", "score": 5.0, "target_named": True, "lines_back": 0, "mutual": False}
    flagged = [
        line | about | {"item": 1, "target": shown["Annika"]} for line in lines if "worm" in line["text"]
    ]
    flagged += [
        line | about | {"item": 2, "target": shown["Boris"]} for line in lines if "zebra" in line["text"]
    ]
    put_table(results, "flagged", pa.Table.from_pylist(flagged, FLAGGED))
    incidents = [
        ("trades", 1, "03-30 12:00", "Newt", "strong"),
        ("abuse", 1, "03-31 01:40", "Boris", "strong"),
    ]
    incidents += [("abuse", rank, "03-25 19:00", "Faye", "weak") for rank in range(2, 11)]
    incidents = [
        (
            activity,
            rank,
            at(start),
            at(start) + rank,
            "main",
            float(rank),
            0.0,
            player,
            words,
            1,
            match,
            "described",
            "",
        )
        for activity, rank, start, player, match in incidents
        for words in ["its|zebra"]
    ]
    columns = "activity rank start end world x y players words messages match model lines"
    put_table(results, "incidents", table(incidents, columns))
    flood = ("Boris", at("03-31 01:40"), at("03-31 03:19"), "main", 40, "Annika you worm 0")
    put_table(results, "floods", table([flood], "player start end world messages text"))


def _add_players(results, table):
    players = [
        ("Annika", "01-05 19:00", "03-31 23:30", 4, None, None, None),
        ("Boris", "01-05 19:00", "03-31 03:21", 4, None, None, None),
        ("Faye", "01-05 19:00", "03-31 01:41", 5, "fading", None, None),
        ("Gustav", "01-05 18:00", "01-09 18:00", 5, "gone", None, None),
        ("Shopbot", "03-01 10:00", "03-01 10:00", 1, None, None, None),
        ("Newt", "03-30 12:00", "03-30 12:05", 1, "new", "Annika", 20.0),
    ]
    players = [(name, at(first), at(last), *rest, 1, 1.0, 1, False) for name, first, last, *rest in players]
    columns = "player first_seen last_seen days trend answered_by answered_after_s sessions hours messages estimated"
    put_table(results, "players", players := table(players, columns))
    put_table(results, "retention", retention_table(players, (at("01-05"), at("04-01")), ZONE))
    sessions = [
        ("Annika", start, start + MINUTE, "main") for start in range(at("01-05 19:00"), at("01-25"), DAY)
    ]
    sessions.append(("Boris", at("03-31 01:30"), at("03-31 03:30"), "main"))
    write_parquet(results.sessions, table(sessions, "player start end world"))
    parts = [("Gustav", "teacher", "main", at("01-06")), ("Annika", "teacher", "main", at("03-25"))]
    parts += [
        ("Shopbot", "seller", "nether", at("03-01")),
        *[("Boris", None, "main", at(day)) for day in ("01-06", "03-25")],
    ]
    write_parquet(results.player_roles, table(parts * 5, "player role world start", PARTS))
    put_table(results, "player_roles", rank_players(results.player_roles))
    listing = [("teacher", "Annika", 0.72, 0.3, 5, 5, False)]
    put_table(
        results,
        "directory",
        table(listing, "role player share average conversations of_conversations bot_lead"),
    )
    put_table(results, "friends", table([("Annika", "Boris", "similar")], "player friend kind"))
    notes = {"among": 6, "too_few": None}
    write_document(results.player_notes, {"directory": notes, "bots": notes})
    results.role_basis.parent.mkdir()
    write_document(results.role_basis, {"validated": True, "basis": "labels", "caveat": ""})
    put_table(results, "bots", table([("Shopbot", 12.0, "Worth a look.")], "player score reasons"))
