"""The Ubuntu IRC corpus, in which annotators linked each message to the one that it answers."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from worldchat.examples.corpus import Tables

_LINE = re.compile(r"(?:\[(\d\d):(\d\d)\] ?)?(.*)", re.DOTALL)
_SPOKEN = {
    "say": re.compile(r"<([^>]*)>\s?(.*)", re.DOTALL),
    "action": re.compile(r"\s*\* (\S+)\s?(.*)", re.DOTALL),
}
_HOST = re.compile(r" *[\[(]\S*@\S*[\])]")
_HOUR = datetime.timedelta(hours=1)


def convert(source: Path) -> Tables:
    """Stamps are to the minute, so the rows keep the logs' order. An id is a log's name and a line's number."""
    tables: Tables = {
        "chat": [("id", "time", "world", "x", "y", "speaker", "channel", "text")],
        "labels/conversations": [("id", "conversation", "split")],
        "labels/replies": [("id", "reply_to")],
    }
    for side in ("train", "dev", "test"):
        for path in sorted(source.glob(f"data/{side}/*.annotation.txt")):
            log = path.name.removesuffix(".annotation.txt")
            text = path.with_name(f"{log}.ascii.txt").read_bytes().decode(errors="replace")
            for number, (time, *said) in enumerate(
                _messages(text, datetime.datetime.fromisoformat(log[:10]))
            ):
                tables["chat"].append((f"{log}:{number}", time.isoformat(), log, "", "", *said))
            links = [
                sorted(map(int, line.split()[:2])) for line in path.read_text().splitlines() if line.strip()
            ]
            tables["labels/replies"] += [(f"{log}:{reply}", f"{log}:{earlier}") for earlier, reply in links]
            for number, first in _conversations(links):
                tables["labels/conversations"].append((f"{log}:{number}", f"{log}:c{first}", side))
    return tables


def _messages(text: str, day: datetime.datetime) -> Iterator[tuple[datetime.datetime, str, str, str]]:
    """A line without a stamp has that of the line before."""
    lines = [
        found.groups() for line in text.rstrip("\n").split("\n") if (found := _LINE.match(line.rstrip()))
    ]
    clocks = [(int(hour), int(minute)) for hour, minute, _ in lines if hour]
    # Early logs have a 12-hour clock without am or pm.
    turn = _HOUR * (12 if all(1 <= hour <= 12 for hour, _ in clocks) else 24)
    now = day.replace(hour=clocks[0][0], minute=clocks[0][1])
    for hour, minute, body in lines:
        if hour:
            time = day.replace(hour=int(hour), minute=int(minute))
            while time < now - _HOUR:
                time += turn
            now = max(now, time)
        yield now, *_speech(body)


def _speech(body: str) -> tuple[str, str, str]:
    for channel, form in _SPOKEN.items():
        if said := form.match(body):
            return said[1].strip(), channel, said[2]
    notice = _HOST.sub("", body.removeprefix("===").strip())
    return (notice.split() or [""])[0], "system", notice


def _conversations(links: list[list[int]]) -> list[tuple[int, int]]:
    """Each annotated line, with the first of those that replies join it to, through earlier context too."""
    earlier, reply = np.array(links).T
    graph = coo_array((np.ones(len(links)), (earlier, reply)), (reply.max() + 1,) * 2)
    thread, first = connected_components(graph, directed=False)[1], dict[int, int]()
    annotated = sorted(line for line in set().union(*links) if line >= reply.min())
    return [(line, first.setdefault(thread[line], line)) for line in annotated]
