"""Writes the directory, the friend suggestions and the bot leads."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.players import Players
from worldchat.conversations.found import conversation_names
from worldchat.players.pages import Listing, yellow_pages
from worldchat.results.arrays import read_arrays
from worldchat.results.documents import write_document, write_status
from worldchat.results.tables import write_table
from worldchat.stages.conversations import load_chat
from worldchat.stages.job import Job

_COUNTED = {"directory": "Directory listings", "friends": "Friend suggestions", "bots": "Bot leads to check"}

USES_PANDAS = False


def run(job: Job) -> None:
    messages, _ = load_chat(job)
    assigned, about = read_arrays(job.inputs["roles"])
    role = assigned["role"] if "role" in about["guessed"] else np.full(len(messages), -1, np.int8)
    found = read_arrays(job.inputs["found"])[0]["best"]
    settings = Players.model_validate(job.settings["players"])
    pages = yellow_pages(messages, found, role, about["roles"], about["pairs"], settings)

    tables = {name: page.table for name, page in pages.items()}
    listed = tables["directory"]
    examples = conversation_names(job.inputs["chat"], listed["example"].to_numpy())
    listed = listed.drop_columns("example").append_column("example", examples)
    tables["directory"] = listed.append_column(
        "bot_lead", pc.is_in(listed["player"], tables["bots"]["player"])
    )
    for name, table in tables.items():
        marked = table.append_column("basis", pa.repeat(about["basis"], len(table)))
        write_table(job.outputs[name], marked, job.simulated)

    notes = {name: {"among": page.among, "too_few": page.too_few} for name, page in pages.items()}
    write_document(job.outputs["notes"], notes | {key: about[key] for key in ("validated", "caveat")})
    lines = [_line(name, page) for name, page in pages.items()]
    if not about["validated"]:
        lines.append("These rest on roles that are unvalidated, from a model-written starter.")
    nothing = all(page.too_few for page in pages.values())
    reason = f"there is too little to go on: {pages['directory'].too_few}." if nothing else None
    write_status(job.outputs["status"], "\n".join(lines), reason)


def _line(name: str, page: Listing) -> str:
    if page.too_few:
        return f"{_COUNTED[name]}: none, since {page.too_few}."
    return f"{_COUNTED[name]}: {len(page.table):,}, among {page.among:,} players."
