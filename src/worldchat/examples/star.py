"""STAR: typed dialogues in which a user asks an assistant for one of 24 tasks."""

import json
from pathlib import Path
from typing import Any

from worldchat.examples.corpus import Corpus, Tables
from worldchat.examples.dialogues import Dialogue, Turn, shuffled_rank, tables_of
from worldchat.examples.repository import Repository

_ROLES = {"User": "user", "Wizard": "assistant"}
_SIDES = ["train"] * 7 + ["dev"] + ["test"] * 2


def convert(source: Path) -> Tables:
    paths = sorted(source.glob("dialogues/*.json"), key=lambda path: int(path.stem))
    records = (json.loads(path.read_bytes()) for path in paths)
    return tables_of(_dialogue(record) for record in records if _is_one_whole_task(record))


def _is_one_whole_task(record: dict[str, Any]) -> bool:
    scenario = record["Scenario"]
    single = not scenario["MultiTask"] and len(scenario["WizardCapabilities"]) == 1
    return single and record["CompletionLevel"] == "Complete"


def _dialogue(record: dict[str, Any]) -> Dialogue:
    workers = {agent: record[f"Anonymized{agent}WorkerID"][:8] for agent in _ROLES}
    turns = [
        Turn(event["UnixTime"], workers[event["Agent"]], _ROLES[event["Agent"]], event["Text"] or "")
        for event in record["Events"]
        if event["Agent"] in _ROLES and event["Action"] in ("utter", "pick_suggestion")
    ]
    side = _SIDES[shuffled_rank(workers["User"]) % len(_SIDES)]
    task = record["Scenario"]["WizardCapabilities"][0]["Task"]
    return Dialogue(f"star{record['DialogueID']}", side, workers["User"], turns, task)


CORPUS = Corpus(
    about="STAR: its complete dialogues of a single task, labelled with the task and roles that were assigned.\n"
    "Each is cut into conversations of 13 messages. The split is worldchat's, by the worker who played the user.",
    citation="Johannes E. M. Mosig, Shikib Mehri and Thomas Kober. STAR: A Schema-Guided Dialog Dataset for "
    "Transfer Learning. arXiv:2010.11853, 2020.",
    licence="MIT",
    licence_file="LICENSE.txt",
    repository=Repository(
        "RasaHQ/STAR",
        "3058975092cdd09798e4a3a9e4ae135755824545",
        r"LICENSE\.txt|dialogues/\d+\.json",
        "ebc84dd7943f720b5b00fe2351be8d25562e82c3a004aeb854dd3c199dc78fb9",
    ),
    convert=convert,
)
