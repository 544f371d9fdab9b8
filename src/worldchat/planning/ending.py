"""What the terminal shows when a run ends."""

from collections.abc import Iterable

from worldchat.results.folder import Results
from worldchat.wording import printable

ERROR_MARK = "worldchat error: "


def summary(results: Results, tasks: Iterable[str], since: float) -> str:
    """The outcome of each task that this run worked on or was asked for, and where to look next."""
    blocks = []
    for task in tasks:
        outcome, records = results.status(task), results.status_file(task).parent.glob(f"{task}.*")
        if outcome and any(file.stat().st_mtime >= since for file in records):
            blocks.append(
                f"No {task.replace('_', ' ')}: {outcome['reason']}"
                if outcome["reason"]
                else outcome["summary"]
            )
    # The padding wipes a count of jobs off the terminal's line.
    return " " * 30 + "\n" + printable("\n\n".join([*filter(None, blocks), where(results)]), keep="\n")


def where(results: Results) -> str:
    """Points to the report, unless some result is newer than it."""
    report, outcomes = results.report, results.status_file("report").parent.glob("*.json")
    if report.exists() and all(
        o.stat().st_mtime <= report.stat().st_mtime or o.stem == "report" for o in outcomes
    ):
        return f"The report is {report}"
    return f"The tables are in {results.table_file('any').parent}. The target `report` makes a page of them."


def failures(results: Results, since: float) -> str:
    """The messages of this run's failed jobs, which on a cluster reach only their logs."""
    logs = [log for log in results.logs.rglob("*.log") if log.stat().st_mtime >= since]
    parts = (log.read_text("utf-8", "replace").partition(ERROR_MARK) for log in sorted(logs))
    return "\n".join(dict.fromkeys(mark + message.rstrip() for _, mark, message in parts if mark))
