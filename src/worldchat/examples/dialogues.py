"""Dialogues with assigned roles as chat and labels, cut into conversations of the roles paper's length.

In STAR a user asks an assistant for one of 24 tasks. MultiCAT is the transcribed speech of teams of three on
rescue missions in Minecraft.
"""

import datetime
import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from worldchat.examples.corpus import Tables

RUN = 13
"""The mean number of messages in a conversation of the roles paper."""
_STAR_ROLES = {"User": "user", "Wizard": "assistant"}
_SIDES = ["train"] * 7 + ["dev"] + ["test"] * 2
_MULTICAT_ROLES = {"RED": "medic", "GREEN": "transporter", "BLUE": "engineer"}
_TEST_TEAMS, _DEV_TEAMS = 7, 3
_START = 946_684_800  # 2000-01-01


class Turn(NamedTuple):
    time: float
    """Seconds since 1970."""
    speaker: str
    role: str
    text: str


class Dialogue(NamedTuple):
    name: str
    side: str
    group: str
    turns: list[Turn]
    activity: str | None = None


def shuffled_rank(name: str) -> int:
    """A number by which to deal names out to the sides of a split, the same on every machine."""
    return int(hashlib.sha256(name.encode()).hexdigest(), 16)


def tables_of(dialogues: Iterable[Dialogue]) -> Tables:
    """A dialogue is a world."""
    chat, conversations, roles, activities = [], [], {}, {}
    for dialogue in dialogues:
        for number, turn in enumerate(turn for turn in dialogue.turns if turn.text.strip()):
            id_, conversation = f"{dialogue.name}:{number}", f"{dialogue.name}/{number // RUN}"
            time = (datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=turn.time)).isoformat()
            chat.append((id_, time, dialogue.name, "", "", turn.speaker, "say", " ".join(turn.text.split())))
            conversations.append((id_, conversation, dialogue.side, dialogue.group))
            roles[conversation, turn.speaker] = turn.role
            if dialogue.activity:
                activities[conversation] = dialogue.activity
    tables: Tables = {
        "chat": [("id", "time", "world", "x", "y", "speaker", "channel", "text"), *chat],
        "labels/conversations": [("id", "conversation", "split", "group"), *conversations],
        "labels/roles": [("conversation", "speaker", "role"), *((*key, role) for key, role in roles.items())],
    }
    if activities:
        tables["labels/activities"] = [("conversation", "activity"), *activities.items()]
    return tables


def convert_star(source: Path) -> Tables:
    paths = sorted(source.glob("dialogues/*.json"), key=lambda path: int(path.stem))
    records = (json.loads(path.read_bytes()) for path in paths)
    return tables_of(_dialogue(record) for record in records if _is_one_whole_task(record))


def _is_one_whole_task(record: dict[str, Any]) -> bool:
    scenario = record["Scenario"]
    single = not scenario["MultiTask"] and len(scenario["WizardCapabilities"]) == 1
    return single and record["CompletionLevel"] == "Complete"


def _dialogue(record: dict[str, Any]) -> Dialogue:
    workers = {agent: record[f"Anonymized{agent}WorkerID"][:8] for agent in _STAR_ROLES}
    turns = [
        Turn(event["UnixTime"], workers[event["Agent"]], _STAR_ROLES[event["Agent"]], event["Text"] or "")
        for event in record["Events"]
        if event["Agent"] in _STAR_ROLES and event["Action"] in ("utter", "pick_suggestion")
    ]
    side = _SIDES[shuffled_rank(workers["User"]) % len(_SIDES)]
    task = record["Scenario"]["WizardCapabilities"][0]["Task"]
    return Dialogue(f"star{record['DialogueID']}", side, workers["User"], turns, task)


def convert_multicat(source: Path) -> Tables:
    with closing(sqlite3.connect(source / "datasette_interface/multicat.db")) as database:
        players = database.execute("SELECT id, playername FROM participant").fetchall()
        teams = dict(database.execute("SELECT id, team FROM trial ORDER BY id"))
        utterances = database.execute(
            "SELECT trial, start_timestamp, participant, corrected_text, asr_text FROM utterance ORDER BY rowid"
        ).fetchall()
    role = {player: _MULTICAT_ROLES[name.partition("_")[0].upper()] for player, name in players}
    missions: dict[str, list[Turn]] = {trial: [] for trial in teams}
    for trial, stamp, player, corrected, recognised in utterances:
        if trial in missions and (text := corrected or recognised or "").strip():
            missions[trial].append(Turn(_START + _seconds(stamp), player, role[player], text))
    order = sorted(set(teams.values()), key=shuffled_rank)
    sides = dict(zip(order, ["test"] * _TEST_TEAMS + ["dev"] * _DEV_TEAMS, strict=False))
    crews = [{turn.speaker for turn in turns} for turns in missions.values()]
    return tables_of(
        Dialogue(
            trial,
            sides.get(teams[trial], "train"),
            # All who ever played together are one group, named after the first of them.
            min(player for other in crews if other & crew for player in other),
            sorted(turns, key=lambda turn: turn.time),
        )
        for (trial, turns), crew in zip(missions.items(), crews, strict=True)
        if turns
    )


def _seconds(stamp: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(reversed(stamp.split(":"))))
