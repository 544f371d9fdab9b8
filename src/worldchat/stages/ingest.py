"""Normalises the logs, and accounts for every record."""

import logging
from dataclasses import asdict, fields
from typing import Any

import pyarrow as pa

from worldchat.config.inputs import Input
from worldchat.logs import normalising
from worldchat.logs.normalising import Normalised
from worldchat.logs.parsing import Cache, parse_into_cache
from worldchat.logs.pseudonyms import private_cache
from worldchat.logs.schema import Account
from worldchat.results.files import atomic_path, read_document, write_document, write_status
from worldchat.results.tables import table_of, write_table
from worldchat.stages.job import Job
from worldchat.times import to_text
from worldchat.wording import counted, some

log = logging.getLogger("worldchat")
_SHOWN = 5
_LEFT_OUT = {
    "empty": "empty",
    "skipped": "skipped",
    "duplicates": "in two files",
    "rejected": "unreadable (see normalised/rejected.csv)",
}


def simulate(job: Job) -> None:
    """Writes the simulated world's logs, labels and truth."""
    from worldchat.simulation.world import simulate

    world = simulate(job.settings["seed"])
    for name, table in (("chat", world.chat), ("events", world.events), ("landmarks", world.landmarks)):
        job.write_table(name, table)
    for folder, tables in (("labels", world.labels), ("truth", world.truth)):
        job.outputs[folder].mkdir()
        for name, table in tables.items():
            write_table(job.outputs[folder] / f"{name}.csv", table, simulated=True)


def normalise(job: Job) -> None:
    pa.set_cpu_count(job.threads)
    pa.enable_signal_handlers(False)  # Arrow would start a thread for them with each file.
    settings, files = Input.model_validate(job.settings["input"]), job.settings["files"]
    logs = normalising.normalise(files, settings, job.outputs, _cache(job, settings), job.threads)
    job.watched.extend(logs.history)
    if not job.simulated:
        _say_what_went(job, logs, settings)
    logs.names.save(job.outputs["names"])
    if settings.pseudonymise:
        logs.mask.save(job.outputs["mask"])

    job.write_table("rejected", logs.rejected.combine_chunks())
    accounts = table_of(
        [asdict(file.account) for file in logs.files], [field.name for field in fields(Account)]
    )
    job.write_table("accounts", accounts)
    sources: dict[str, Any] = {"files": [], "history": [], "landmarks": logs.landmarks}
    read = [file for file in logs.files if file.sha256 and (file.is_gone or not file.archived)]
    for file in read + logs.archives:
        about = {
            "path": file.account.file or logs.shown(str(file.path)),
            "size": file.size,
            "sha256": file.sha256,
        }
        sources["history" if file.is_gone else "files"].append(about)
    write_document(job.outputs["sources"], sources | {"notes": logs.notes, "warnings": logs.warnings}, 1)
    for warning in _first_few(logs.warnings, 2 * _SHOWN):
        log.warning("Warning: %s", warning)
    for note in logs.notes:
        log.info("Note: %s", note)
    reason = None if logs.span else "the logs hold no messages and no events."
    write_status(job.outputs["status"], _summary(logs, job.simulated), reason)


def parse(job: Job) -> None:
    """Parses a share of the files into the cache, where `normalise` finds them."""
    pa.set_cpu_count(job.threads)
    settings = Input.model_validate(job.settings["input"])
    if not settings.forget:
        parse_into_cache(job.settings["files"], settings, _cache(job, settings))
    job.outputs["parsed"].touch()


def _cache(job: Job, settings: Input) -> Cache:
    folder = private_cache(job.results.root) if settings.pseudonymise else job.results.parse_cache
    return Cache(folder, version=job.code)


def _say_what_went(job: Job, logs: Normalised, settings: Input) -> None:
    """Only in the terminal and the log, since no result may depend on an earlier run."""
    record = job.results.root / "cache/read.json"
    now = {file.account.file: (file.sha256, file.account.messages) for file in logs.files if file.sha256}
    # A file may have been renamed, or packed.
    there = {mark for path, (sha256, _) in now.items() for mark in (sha256, path, path.rpartition(".")[0])}
    earlier = read_document(record)["files"] if record.exists() and not settings.history else {}
    if gone := {path: messages for path, (sha256, messages) in earlier.items() if not {path, sha256} & there}:
        log.warning(
            "Warning: gone since the last run, with %s: %s. To keep the rows of logs that are pruned, set "
            "`input.history` to a folder.",
            counted(sum(gone.values()), "message"),
            some(list(gone)),
        )
    with atomic_path(record) as path:
        write_document(path, {"files": now})


def _first_few(remarks: list[str], most: int) -> list[str]:
    rest = [f"{len(remarks) - most:,} more are in normalised/sources.json."] if len(remarks) > most else []
    return remarks[:most] + rest


def _summary(logs: Normalised, simulated: bool) -> str:
    read = sum(bool(file.sha256) for file in logs.files)
    source = "the simulated world" if simulated else counted(read, "file")
    if gone := sum(file.is_gone for file in logs.files):
        source += f" ({gone:,} from the history)"
    rows = f"{counted(logs.total('messages'), 'message')} and {counted(logs.total('events'), 'event')}"
    days = " to ".join(to_text(time)[:10] for time in logs.span)
    lines = [f"Read {rows} from {source}{days and ', '}{days}."]
    if left_out := [f"{logs.total(name):,} {words}" for name, words in _LEFT_OUT.items() if logs.total(name)]:
        lines.append(f"Left out: {', '.join(left_out)}.")
    lines += [f"Note: {note}" for note in _first_few(logs.notes, _SHOWN)]
    lines += [f"Warning: {warning}" for warning in _first_few(logs.warnings, _SHOWN)]
    return "\n".join(lines)
