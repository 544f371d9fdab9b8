"""What the terminal shows when a run ends."""

from collections.abc import Iterable
from pathlib import Path

from worldchat.storage.documents import read_document

ERROR_MARK = "worldchat error: "


def summary(results: Path, tasks: Iterable[str], since: float) -> str:
    """The outcome of each task that this run worked on or was asked for, and where to look next."""
    blocks = []
    for task in tasks:
        status = results / "status" / f"{task}.json"
        if status.exists() and any(file.stat().st_mtime >= since for file in status.parent.glob(f"{task}.*")):
            outcome = read_document(status)
            blocks.append(f"No {task}: {outcome['reason']}" if outcome["reason"] else outcome["summary"])
    report = results / "report" / "index.html"
    fresh = report.exists() and report.stat().st_mtime >= since
    blocks.append(f"The report is {report}" if fresh else f"The results are in {results}")
    return "\n" + "\n\n".join(filter(None, blocks))


def failures(results: Path, since: float) -> str:
    """The messages of this run's failed jobs, which on a cluster reach only their logs."""
    logs = [log for log in (results / "logs").rglob("*.log") if log.stat().st_mtime >= since]
    parts = (log.read_text("utf-8", "replace").partition(ERROR_MARK) for log in sorted(logs))
    return "\n".join(dict.fromkeys(mark + message.rstrip() for _, mark, message in parts if mark))
