"""Which kind of export a file is, and what the exports of several channels and days have in common."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.formats.discord.as_csv import is_csv, read_csv
from worldchat.logs.formats.discord.as_json import is_json, read_json
from worldchat.logs.formats.shared import matching
from worldchat.logs.formats.shared.accounts import name_accounts
from worldchat.logs.log_file import LogFile
from worldchat.logs.reader import Batch, Format, Parsed

_FILE_NAME = re.compile(r"(.+?) - (?:.+ - )?(.+) \[\d+\]")


def detect(log: LogFile) -> float:
    return 0.95 if is_json(log) or is_csv(log) else 0


def read(log: LogFile) -> Iterator[Batch]:
    return read_json(log) if log.head.lstrip().startswith("{") else read_csv(log)


def finish(files: list[Parsed]) -> None:
    for file in files:
        # A CSV export names its server and channel only in the file name that the exporter gave it.
        if file.chat["channel"].null_count == len(file.chat) and (named := _FILE_NAME.match(file.log.name)):
            file.chat = matching.with_columns(file.chat, world=named[1], channel=named[2])
    _tell_namesakes_apart([file for file in files if "account" in file.chat.column_names])
    _keep_last_edits([file for file in files if file.chat["id"].null_count < len(file.chat)])


def _tell_namesakes_apart(files: list[Parsed]) -> None:
    """Until 2023 several people could have one name, each with a number of their own."""
    if not files:
        return
    said = pa.concat_tables([file.chat.select(["time", "speaker", "account"]) for file in files]).drop_null()
    firsts = said.group_by(["account", "speaker"]).aggregate([("time", "min")])
    firsts = firsts.sort_by([("time_min", "ascending"), ("account", "ascending")])
    names = name_accounts(zip(firsts["account"].to_pylist(), firsts["speaker"].to_pylist(), strict=True))
    for file in files:
        speaker = pc.coalesce(matching.each_distinct(file.chat["account"], names.get), file.chat["speaker"])
        file.chat = matching.with_columns(file.chat, speaker=speaker)


def _keep_last_edits(files: list[Parsed]) -> None:
    """A message that was edited, or whose author was renamed, between two exports is read from the later."""
    if len(files) < 2:
        return
    files = sorted(files, key=lambda file: file.log.facts.get("exported", ""), reverse=True)
    said = pa.concat_tables([file.chat.select(["id", "digest"]) for file in files])
    latest = said["digest"].take(pc.index_in(said["id"], said["id"].combine_chunks()))
    current = pc.equal(said["digest"], latest).to_numpy()
    for file, end in zip(files, np.cumsum([len(file.chat) for file in files]), strict=True):
        file.chat = file.chat.filter(current[end - len(file.chat) : end])


FORMAT = Format(detect, read, finish)
