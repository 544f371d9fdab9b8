"""What the files of a folder show together: where the rounds start, what the radio repeats, the fights and deaths
that blows make, and the level that the crew lives on."""

import datetime
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs import ids
from worldchat.logs.cells import flags, map_distinct, microseconds, whole, with_columns
from worldchat.logs.formats.clocks import EPOCH, dated, edge, settle_dates
from worldchat.logs.formats.matching import among, fits, kept, where
from worldchat.logs.formats.repeats import in_turn, nearest, parties, wording
from worldchat.logs.log_file import LogFile
from worldchat.logs.schema import ADMIN_CHANNEL
from worldchat.logs.stamps import day_number
from worldchat.times import MICROSECONDS, to_text

FORCED = "forced"
"""The channel of words that the game put into a player's mouth. They are no message, and nor is their echo."""
FOLDER = re.compile(r"round-[\d.]+")
SIDE_FILE = re.compile("attack|telecomms", re.IGNORECASE)
_DAY_IN_PATH = re.compile(r"(\d{4})/(\d\d)(?:-[A-Za-z]+)?/(\d\d)(?:-[A-Za-z]+[^/]*|/round-[^/]*/[^/]*)$")
# The radio repeats what was said within seconds. In the same instant it may do so garbled.
_ECHO, _SAME_INSTANT = 3 * MICROSECONDS, MICROSECONDS // 10
_MOST_LANDMARKS, _LANDMARKS_APART = 20, 6  # Names fewer tiles apart could not be told apart on the map.

PAUSE = 30 * MICROSECONDS
"""The longest pause within a fight, and from a blow to a death that it is blamed for."""
# A human is helpless from 0 health down, and then dies within minutes, at -100.
_HELPLESS, DEAD, _BLEEDING_OUT = 0, -100, 300 * MICROSECONDS
_LINKED_BLOWS = f"""
    SELECT row, lag(row) OVER turn AS earlier FROM harm, unnest([attacker, victim]) AS sides(player)
    WHERE attacker != victim WINDOW turn AS (PARTITION BY world, player ORDER BY row)
    QUALIFY time - lag(time) OVER turn <= {PAUSE}
"""
_EVENTS = f"""
    -- Two files may log one death. An account may live and die as several characters in a round.
    WITH once AS (
        SELECT *, type = 'death' AS died FROM harm WINDOW life AS (PARTITION BY world, struck[:-2] ORDER BY row)
        QUALIFY (died AND lag(died) OVER life AND time - lag(time) OVER life <= {PAUSE}) IS NOT true
    -- A death is logged as such, or, for a character with no such line, is the blow that first leaves them dead.
    ), deaths AS (
        SELECT *, CASE WHEN NOT died THEN row
            -- The game deals the damage, and so logs the death, before it logs the blow.
            WHEN NOT lead(died) OVER life AND lead(time) OVER life - time <= {_SAME_INSTANT} THEN lead(row) OVER life
            WHEN NOT lag(died) OVER life AND time - lag(time) OVER life
                <= if(lag(health) OVER life <= {_HELPLESS}, {_BLEEDING_OUT}, {PAUSE}) THEN lag(row) OVER life
        END AS blow FROM once WINDOW life AS (PARTITION BY world, struck[:-2] ORDER BY row)
        QUALIFY died OR health <= {DEAD} AND coalesce(lag(health IGNORE NULLS) OVER life, 0) > {DEAD}
            AND NOT bool_or(died) OVER (PARTITION BY world, struck[:-2])
    ), blamed AS (
        SELECT deaths.*, harm.attacker AS killer, harm.weapon AS means
        FROM deaths LEFT JOIN harm ON harm.row = blow AND harm.attacker != harm.victim
    )
    -- A fight has the time of its first blow, and the place of the first that has one.
    SELECT 'fight' AS type, NULL AS name, arg_min(COLUMNS('^(file|line|x|y|level)$'), row),
        flatten(list([attacker, victim] ORDER BY row)) AS participants FROM harm WHERE attacker != victim GROUP BY fight
    UNION ALL SELECT 'death', if(killer IS NULL, NULL, 'player'), file, line, x, y, level, [victim] FROM blamed
    UNION ALL SELECT 'kill', means, file, line, x, y, level, [killer, victim] FROM blamed WHERE killer IS NOT NULL
"""
_HARM = ["file", "line", "x", "y", "level", "time", "world", "type", "striker", "struck", "weapon", "health"]


def day_in_path(path: Path) -> datetime.date | None:
    found = _DAY_IN_PATH.search(path.absolute().as_posix())
    day = day_number("-".join(found.groups())) if found else None
    return None if day is None else EPOCH + datetime.timedelta(day)


def settle(logs: list[LogFile]) -> None:
    """Gives each file's `settled.own` the `starts` of its rounds, its `events`, and the `level` that has places."""
    import duckdb

    folders: dict[Path, list[LogFile]] = defaultdict(list)
    for log in logs:
        log.date = day_in_path(log.place) or log.date
        settle_dates([log])
        if "first" in log.facts:
            folders[log.place.absolute().parent].append(log)
    level = _main_level(logs)
    known = {name for log in logs for name in log.facts["players"] + log.facts["names"]}
    with duckdb.connect(config={"threads": 1}) as database:
        for folder, files in folders.items():
            starts = _starts(folder, files)
            for log in files:
                log.settled.own = {"starts": _within(starts, log), "level": level, "events": []}
            if any(place["channel"].startswith("radio") for log in files for place in log.facts["places"]):
                _join_radio_to_speech(files)
            _settle_harm(files, known, database)


def _starts(folder: Path, logs: list[LogFile]) -> list[tuple[int, str]]:
    """The time of each round's first line, as the main files give it, and its name."""
    main = [log for log in logs if any(log.rows("chat")) and not SIDE_FILE.search(log.name)] or logs
    found = {(dated(time, log.settled.shift), name) for log in main for time, name in log.facts["starts"]}
    if FOLDER.fullmatch(folder.name):
        # A server without a database names a round by its time of day.
        return [
            (0, folder.name if "." not in folder.name else f"{to_text(min(found)[0])[:10]} {folder.name}")
        ]
    return [(time, name or to_text(time)) for time, name in sorted(found)]


def _within(starts: list[tuple[int, str]], log: LogFile) -> list[tuple[int, str]]:
    """The rounds that a file may hold rows of."""
    first, last = (bisect_right(starts, edge(log, end), 1, key=itemgetter(0)) for end in ("first", "last"))
    return starts[first - 1 : max(first, last)]


def _with_worlds(rows: pa.Table, log: LogFile) -> pa.Table:
    times, names = zip(*log.settled.own["starts"], strict=True)
    by_time = pa.array(names).take(np.maximum(np.searchsorted(times, microseconds(rows), "right") - 1, 0))
    return with_columns(rows, world=pc.if_else(pc.equal(rows["round"], ""), by_time, rows["round"]))


def _together(logs: list[LogFile], kind: str) -> pa.Table:
    """The chat or the events of some files in order of time, with `world` and the number of their `file`."""
    pieces = []
    for number, log in enumerate(logs):
        for rows in log.rows(kind):
            time, file = dated(microseconds(rows), log.settled.shift), np.full(len(rows), number)
            pieces.append(_with_worlds(with_columns(rows, time=time, file=file), log))
    return pa.concat_tables(pieces, promote_options="permissive").sort_by("time") if pieces else None


def _join_radio_to_speech(logs: list[LogFile]) -> None:
    """What is said on the radio is logged as speech too, and once more for each radio that picks it up.
    The line of speech is kept, and takes the radio's channel."""
    if not (said := _together(logs, "chat")):
        return
    time, speaker, channel = microseconds(said), ids.hash_text(said["speaker"]), whole(said["channel"])
    words = speaker + wording(said["text"])
    radio, aloud = fits(channel, "^radio"), among(channel, "say", "whisper", FORCED)
    source = nearest(words, time, aloud, _ECHO)
    source = np.where(source < 0, nearest(speaker, time, aloud, _SAME_INSTANT), source)
    is_echo = radio & (source >= 0)
    spoken, first = np.unique(source[is_echo], return_index=True)
    channels, willing = channel.filter(is_echo).take(first), ~among(channel, FORCED)[spoken]
    before, after = in_turn(words, radio)
    is_echo[after[time[after] - time[before] <= _SAME_INSTANT]] = True
    keys, file = ids.row_keys(said), said["file"].to_numpy()
    for number, log in enumerate(logs):
        log.settled.duplicates += keys[is_echo & (file == number)].tolist()
        changed = willing & (file[spoken] == number)
        log.settled.changes.append((keys[spoken[changed]], "channel", channels.filter(changed)))


def _settle_harm(logs: list[LogFile], known: set[str], database: Any) -> None:
    """Blows that are linked by a shared player and short pauses are a fight."""
    from scipy.sparse import coo_array, csgraph

    if not (harm := _together(logs, "events")) or not (harm := where(harm.select(_HARM), "struck")):
        return
    account = partial(_account, known=known if any(log.facts["players"] for log in logs) else None)
    harm = with_columns(harm, attacker=map_distinct(harm["striker"], account), row=np.arange(len(harm)))
    harm = with_columns(harm, victim=map_distinct(harm["struck"], account))
    links = database.register("harm", where(harm, "victim")).execute(_LINKED_BLOWS).fetchnumpy()
    graph = coo_array((np.ones(len(links["row"])), (links["row"], links["earlier"])), (len(harm),) * 2)
    harm = where(with_columns(harm, fight=csgraph.connected_components(graph, directed=False)[1]), "victim")
    for event in database.register("harm", harm).sql(_EVENTS).to_arrow_table().to_pylist():
        log, players = logs[event.pop("file")], list(dict.fromkeys(event["participants"]))
        log.settled.own["events"].append(event | {"participants": players})
        log.facts["names"] += set(players).difference(log.facts["names"])


def _account(side: str, known: set[str] | None) -> str | None:
    """What stands bare in brackets after a name may be a creature's or a weapon's own mark."""
    name = side.partition("/")[0]
    return name if name and (side.endswith("!") or known is None or name in known) else None


def _main_level(logs: list[LogFile]) -> float | None:
    """Places on the other levels would lie on top of it. The lobby and the dead are elsewhere."""
    places = [place for log in logs for place in log.facts.get("places", ()) if place["x_count"]]
    said = [place for place in places if place["channel"]]
    alive = [place for place in said if place["channel"] not in ("ooc", "dead", ADMIN_CHANNEL)]
    levels: Counter[float] = Counter()
    for place in alive or said or places:
        levels[place["level"]] += place["x_count"]
    level = max(sorted(levels), key=levels.__getitem__, default=None)
    if level is not None and len(levels) > 1:
        logs[0].note(
            f"Places are kept for level {level:g} of the station, which has {levels[level] / levels.total():.0%} "
            f"of those logged. Rows from the other levels have no place."
        )
    logs[0].facts["landmarks"] = _landmarks([place for place in alive if place["level"] == level])
    return level


def _landmarks(places: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The areas with the most talk, each at the mean place of its messages."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
    for place in places:
        sums[place["area"]] += place["x_count"], place["x_sum"], place["y_sum"]
    marks: list[dict[str, Any]] = []
    for area in sorted(sums.keys() - {None, "", "Space"}, key=lambda area: (-sums[area][0], area)):
        x, y = (sums[area][1:] / sums[area][0]).round(1).tolist()
        if all(np.hypot(x - mark["x"], y - mark["y"]) >= _LANDMARKS_APART for mark in marks):
            marks.append({"name": area, "x": x, "y": y})
    return marks[:_MOST_LANDMARKS]


def finish(rows: pa.Table, log: LogFile) -> pa.Table:
    if "speaker" in rows.column_names:
        rows = _with_worlds(kept(rows, ~among(rows["channel"], FORCED)), log)
    else:
        rows = _with_worlds(_with_settled_harm(rows, log.settled.own["events"]), log)
        # Older servers log a login again for each body that a player takes.
        before, after = in_turn(parties(rows), among(rows["type"], "join", "leave"))
        again = after[flags(pc.equal(rows["type"].take(before), rows["type"].take(after)))]
        rows = kept(rows, ~np.isin(np.arange(len(rows)), again))
    elsewhere = flags(pc.not_equal(rows["level"], pa.scalar(log.settled.own["level"], pa.float64())))
    return with_columns(rows, **{axis: pc.if_else(elsewhere, None, rows[axis]) for axis in "xy"})


def _with_settled_harm(rows: pa.Table, settled: list[dict[str, Any]]) -> pa.Table:
    """A piece of events in which the blows and deaths have become what they were settled to be."""
    columns = ["line", "type", "name", "participants", "x", "y", "level"]
    harm, made = where(rows, "struck"), pa.Table.from_pylist(settled, rows.select(columns).schema)
    made = where(with_columns(made, row=pc.index_in(made["line"], whole(harm["line"]))), "row")
    events = with_columns(harm.take(made["row"]), **{name: made[name] for name in columns})
    events = with_columns(events, digest=ids.digest(events))
    return pa.concat_tables([rows.filter(rows["struck"].is_null()), events]).sort_by("line")
