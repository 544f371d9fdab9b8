"""A table that has only grown since it was parsed is parsed from where it ended."""

import hashlib
from collections.abc import Callable
from dataclasses import fields, replace

from worldchat.logs.log_file import HEAD, LogFile
from worldchat.logs.parse.cache import KINDS, Account, ParsedFile

_ONE_ROW_A_LINE = (".csv", ".tsv", ".jsonl", ".ndjson")
_COUNTS = [field.name for field in fields(Account) if field.type is int]


def may_grow(log: LogFile, parsed: ParsedFile) -> bool:
    """Whether later lines read the same without the earlier ones. A broken row may be one half written."""
    account = parsed.account
    is_plain = log.path.suffix.lower() in _ONE_ROW_A_LINE and account.encoding == "utf-8"
    if not is_plain or log.path.stat().st_size != parsed.size:
        return False  # If it grew while it was read, nothing shows where the reading ended.
    return "resume" in parsed.facts and not account.rejected


def extended(earlier: ParsedFile, log: LogFile, parse: Callable[[LogFile], ParsedFile]) -> ParsedFile | None:
    """None if the earlier part has changed, or if the new part would be read otherwise by itself."""
    size, checksum, chunk = log.path.stat().st_size, hashlib.sha256(), b""
    with log.path.open("rb") as file:
        if size <= earlier.size or file.read(HEAD) != log.magic:
            return None
        file.seek(0)
        while more := file.read(min(1 << 20, earlier.size - file.tell())):
            checksum.update(chunk := more)
        if checksum.hexdigest() != earlier.sha256 or not chunk.endswith(b"\n"):
            return None
        hashlib.file_digest(file, lambda: checksum)
    lines, *spelling = earlier.facts["resume"]
    tail = parse(replace(log, offset=earlier.size, position=lines, known_players=earlier.facts["players"]))
    # Which of two equal hours a stamp is in, which draws a note, depends on the lines before it.
    usual = {*earlier.notes, *earlier.warnings} if log.timezone == "UTC" else set()
    is_alike = may_grow(log, replace(tail, size=size)) and tail.facts["resume"][1:] == spelling
    if not is_alike or {*tail.notes, *tail.warnings} - usual:
        return None
    counts = {name: getattr(earlier.account, name) + getattr(tail.account, name) for name in _COUNTS}
    return replace(
        earlier,
        account=replace(earlier.account, **counts),
        size=size,
        sha256=checksum.hexdigest(),
        pieces={kind: earlier.pieces[kind] + tail.pieces[kind] for kind in KINDS},
        facts=tail.facts
        | {key: sorted({*earlier.facts[key], *tail.facts[key]}) for key in ("names", "unknown")},
    )
