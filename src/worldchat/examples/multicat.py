"""MultiCAT: the transcribed speech of teams of three on rescue missions in Minecraft."""

import sqlite3
from contextlib import closing
from pathlib import Path

from worldchat.examples.corpus import Corpus, Tables
from worldchat.examples.dialogues import Dialogue, Turn, shuffled_rank, tables_of
from worldchat.examples.repository import Repository

_ROLES = {"RED": "medic", "GREEN": "transporter", "BLUE": "engineer"}
_TEST_TEAMS, _DEV_TEAMS = 7, 3
_START = 946_684_800  # 2000-01-01


def convert(source: Path) -> Tables:
    with closing(sqlite3.connect(source / "datasette_interface/multicat.db")) as database:
        players = database.execute("SELECT id, playername FROM participant").fetchall()
        teams = dict(database.execute("SELECT id, team FROM trial ORDER BY id"))
        utterances = database.execute(
            "SELECT trial, start_timestamp, participant, corrected_text, asr_text FROM utterance ORDER BY rowid"
        ).fetchall()
    role = {player: _ROLES[name.partition("_")[0].upper()] for player, name in players}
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


CORPUS = Corpus(
    about="MultiCAT: transcribed speech of Minecraft rescue teams. A role is inferred from the player's colour.\n"
    "Each mission is cut into conversations of 13 messages, and starts on the made-up date 2000-01-01.\n"
    "The split is worldchat's, by team.",
    citation="Adarsh Pyarelal et al. MultiCAT: Multimodal Communication Annotations for Teams. "
    "Findings of NAACL 2025.",
    licence="CC BY 4.0",
    licence_file="LICENSE",
    repository=Repository(
        "adarshp/MultiCAT",
        "94d4161eb632ba87a69a545adc7a1be41804992e",
        r"LICENSE|datasette_interface/multicat\.db",
        "8e4f501abe635995d8bb14e5569684bbe67e97b92818bfb0948f84acb75ce7aa",
    ),
    convert=convert,
)
