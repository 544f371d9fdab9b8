"""What the terminal shows when a run ends."""

from collections.abc import Iterable
from pathlib import Path

from worldchat.results.documents import read_document
from worldchat.wording import printable

ERROR_MARK = "worldchat error: "


def summary(results: Path, tasks: Iterable[str], since: float) -> str:
    """The outcome of each task that this run worked on or was asked for, and where to look next."""
    blocks = []
    for task in tasks:
        status = results / "status" / f"{task}.json"
        if status.exists() and any(file.stat().st_mtime >= since for file in status.parent.glob(f"{task}.*")):
            outcome = read_document(status)
            blocks.append(
                f"No {task.replace('_', ' ')}: {outcome['reason']}"
                if outcome["reason"]
                else outcome["summary"]
            )
    # The padding wipes a count of jobs off the terminal's line.
    return " " * 30 + "\n" + printable("\n\n".join([*filter(None, blocks), where(results)]), keep="\n")


def where(results: Path) -> str:
    """Points to the report, unless some result is newer than it."""
    report = results / "report" / "index.html"
    outcomes = (results / "status").glob("*.json")
    if report.exists() and all(
        o.stat().st_mtime <= report.stat().st_mtime or o.stem == "report" for o in outcomes
    ):
        return f"The report is {report}"
    return f"The tables are in {results / 'tables'}. The target `report` makes a page of them."


def failures(results: Path, since: float) -> str:
    """The messages of this run's failed jobs, which on a cluster reach only their logs."""
    logs = [log for log in (results / "logs").rglob("*.log") if log.stat().st_mtime >= since]
    parts = (log.read_text("utf-8", "replace").partition(ERROR_MARK) for log in sorted(logs))
    return "\n".join(dict.fromkeys(mark + message.rstrip() for _, mark, message in parts if mark))
