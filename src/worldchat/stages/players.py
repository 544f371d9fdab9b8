"""The stages of the target `players`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.tasks import Players
from worldchat.conversations.blocks import conversation_names
from worldchat.corpus.messages import Messages, usual_range
from worldchat.logs.redaction import gives_away
from worldchat.players import floods
from worldchat.players.attendance import SESSIONS, TimeTogether, companion_table, player_table, session_table
from worldchat.players.bots import Habits, noise_in
from worldchat.players.profiles import PARTS, Profiles, participations
from worldchat.players.retention import retention_table, with_answers
from worldchat.players.sessions import EVENT_COLUMNS, Sightings, Stays, find_sessions
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import write_document, write_status
from worldchat.results.parquet import read_batches, take_rows, write_parquet, write_parquet_pieces
from worldchat.roles.scheme import OTHER
from worldchat.stages.conversations import load_chat
from worldchat.stages.job import Job
from worldchat.wording import counted

# With more stays or overlaps than this, so many are online at once that it says little about any two.
_MOST_STAYS, _MOST_OVERLAPS = 2_000_000, 20_000_000


def find_floods(job: Job) -> None:
    """Finds the floods and each player's habits, and marks the messages that the map's terms leave out."""
    messages, _ = load_chat(job)
    found, habits = floods.find_floods(messages), Habits.of(messages)
    ends = found.rows[found.offsets[:-1]], found.rows[found.offsets[1:] - 1]
    first = take_rows(job.inputs["chat"], ends[0], ["speaker", "time", "world", "id"])
    columns = {
        "player": first["speaker"],
        "start": first["time"],
        "end": pa.array(messages.time[ends[1]], first["time"].type),
        "world": first["world"],
        "messages": np.diff(found.offsets),
        "text": take_rows(job.inputs["chat"], found.commonest, ["text"])["text"],
        "id": first["id"],
    }
    job.write_table("table", pa.table(columns))
    habits.save(job.outputs["habits"])
    noise = noise_in(messages, found, habits, job.settings["bot_score"])
    noise |= np.concatenate([gives_away(part["text"]) for part in read_batches(job.inputs["chat"], ["text"])])
    write_arrays(job.outputs["noise"], {"noise": noise})


def count_sessions(job: Job) -> None:
    """Writes the sessions, each player's row, their companions, and whether newcomers stay."""
    messages, _ = load_chat(job)
    seen = Sightings(read_batches(job.inputs["events"], EVENT_COLUMNS), messages)
    logs = usual_range(messages.time, seen.columns[1])
    rows, stays, counts = [], [], []

    def parts() -> Iterator[pa.Table]:
        for some in find_sessions(messages, seen):
            rows.append(player_table(some, seen.players, logs, job.settings["timezone"]))
            counts.append(len(some.stays.player))
            if sum(counts) <= _MOST_STAYS:
                stays.append(some.stays)
            yield session_table(some, seen)

    write_parquet_pieces(job.outputs["sessions"], SESSIONS, parts())
    players = pa.concat_tables(rows).sort_by([("hours", "descending"), ("player", "ascending")])
    found = read_arrays(job.inputs["found"])[0]["best"]
    job.write_table("players", players := with_answers(players, messages, found))
    job.write_table("retention", retention_table(players, logs, job.settings["timezone"]))

    hours = np.zeros(len(seen.players))
    hours[pc.index_in(players["player"], pa.array(seen.players, pa.string()))] = players["hours"]
    basis, overlaps = _overlaps(messages, found, stays if sum(counts) <= _MOST_STAYS else [])
    companions = companion_table(overlaps, seen.players, hours)
    job.write_table("companions", _with(companions, "basis", basis))


def _overlaps(
    messages: Messages, found: np.ndarray, stays: list[Stays]
) -> tuple[str, Iterator[TimeTogether]]:
    if stays:
        columns = (np.concatenate([getattr(own, field.name) for own in stays]) for field in fields(Stays))
        if len(online := TimeTogether(Stays(*columns))) <= _MOST_OVERLAPS:
            return "online", iter([online])
    batches = participations(messages, found, np.zeros(len(messages), np.int8))
    return "in conversation", (TimeTogether(batch.stays()) for batch in batches)


def list_players(job: Job) -> None:
    """Writes the rankings by role, the directory, the friend suggestions, the bot leads and the status."""
    from worldchat.players.yellow_pages import rank_players, telling_rows, yellow_pages

    messages, _ = load_chat(job)
    assigned, about = read_arrays(job.inputs["roles"])
    role = assigned["role"] if "role" in about["guessed"] else np.full(len(messages), -1, np.int8)
    found = read_arrays(job.inputs["found"])[0]["best"]
    profiles = Profiles(participations(messages, found, role), messages.speakers, about["roles"])
    shown = [None if name.casefold() == OTHER else name for name in about["roles"]] + [None]
    write_parquet_pieces(job.outputs["roles"], PARTS, _parts(messages, found, role, shown))
    settings = Players.model_validate(job.settings["players"])
    listings = yellow_pages(profiles, Habits.load(job.inputs["habits"]), about["pairs"], settings)

    tables = {name: page.table for name, page in listings.items()}
    examples = conversation_names(job.inputs["chat"], tables["directory"]["example"].to_numpy())
    tables["directory"] = tables["directory"].drop_columns("example").append_column("example", examples)
    ranking = rank_players(job.outputs["roles"])
    activities = pa.array(map(about["activity_of"].get, ranking["role"].to_pylist()), pa.string())
    tables["player_roles"] = ranking.append_column("activity", activities)
    leads = tables["bots"]["player"]
    for name, table in tables.items():
        if name in ("directory", "player_roles"):
            table = table.append_column("bot_lead", pc.is_in(table["player"], leads))
        job.write_table(name, _with(table, "basis", about["basis"]))

    telling = np.array([name is not None for name in shown])
    numbers = np.asarray(pc.index_in(leads, pa.array(messages.speakers, pa.string())), np.int64)
    rows, shows = telling_rows(messages, np.where(telling[role], role, -1), assigned["evidence"], numbers)
    lines = take_rows(job.inputs["chat"], rows, ["speaker", "id", "time", "world", "text"])
    lines = lines.add_column(1, "shows", pa.array(["bot", *about["roles"]]).take(shows.astype(int) + 1))
    write_parquet(job.outputs["lines"], lines.rename_columns({"speaker": "player"}))

    notes = {name: {"among": page.among, "too_few": page.too_few} for name, page in listings.items()}
    write_document(job.outputs["notes"], notes | {key: about[key] for key in ("validated", "caveat")})
    _write_status(job, len(leads))


def _parts(
    messages: Messages, found: np.ndarray, role: np.ndarray, roles: list[str | None]
) -> Iterator[pa.Table]:
    names = [pa.array(own, pa.string()) for own in (messages.speakers, roles, messages.worlds)]
    for some in participations(messages, found, role):
        numbers = some.player, some.role % len(roles), messages.world[some.conversation]
        yield pa.table([*map(pa.Array.take, names, numbers), some.start], schema=PARTS)


def _with(table: pa.Table, column: str, text: str) -> pa.Table:
    return table.append_column(column, pa.repeat(text, len(table)))


def _write_status(job: Job, leads: int) -> None:
    players, bursts = map(job.results.rows, ("players", "floods"))
    sessions, hours = (sum(row[column] for row in players) for column in ("sessions", "hours"))
    text = f"{counted(len(players), 'player')}, {counted(sessions, 'session')}, {hours:,.0f} hours"
    if estimated := sum(row["estimated"] for row in players):
        text += f" (estimated from chat for {estimated:,} of them)"
    trends, once = Counter(row["trend"] for row in players), sum(row["days"] == 1 for row in players)
    text += f". {once:,} came on one day only.\nNew: {trends['new']:,}. Fading: {trends['fading']:,}. "
    text += f"Gone: {trends['gone']:,}. Floods: {len(bursts):,}. Bot leads to check: {leads:,}."
    write_status(job.outputs["status"], text, None if players else "the logs name no players.")
