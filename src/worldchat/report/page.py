"""The report: one HTML file that opens from disk. Here are its frame, and its sections on the run itself."""

import base64
import hashlib
import re
from collections.abc import Callable, Collection
from functools import partial

import numpy as np
from markupsafe import Markup, escape

from worldchat.config.settings import as_yaml, shareable
from worldchat.corpus.messages import usual_range
from worldchat.corpus.split import Split
from worldchat.history.logbook import Logbook
from worldchat.report import sections
from worldchat.report.experiments import experiments
from worldchat.report.privacy import HIDDEN, Privacy
from worldchat.report.templating import TEMPLATES, environment
from worldchat.results.files import read_document
from worldchat.results.tables import Row

_COUNTS = "records messages events empty skipped duplicates rejected"
_MOST_BARS = 120
_LARGEST_PARTY = 12


def logs(book: Logbook, privacy: Privacy) -> Row:
    files = book.results.rows("ingest")
    sources = read_document(book.results.sources)
    split = Split.load(book.results.split)
    events = book.happenings.all[np.flatnonzero(book.happenings.is_event)]
    parties = np.bincount(events.party.clip(max=_LARGEST_PARTY), minlength=6)
    return {
        "total": {name: sum(file[name] for file in files) for name in _COUNTS.split()},
        "files": sorted(files, key=lambda file: -file["rejected"]),
        "remarks": sources["warnings"] + sources["notes"],
        "events": len(events),
        "timeline": _timeline(book, events.time, split) if len(book.messages) else None,
        "folds": split.folds,
        "held_out": [book.messages.worlds[world] for fold in split.folds[:1] for world in fold.worlds],
        "sides": book.results.rows("split"),
        "parties": parties[1:].tolist(),
        "party_labels": [Markup(f"{n}{'+' * (n == _LARGEST_PARTY)}") for n in range(1, len(parties))],
    }


def _timeline(book: Logbook, logged: np.ndarray, split: Split) -> Row:
    time = book.messages.time
    first, last = usual_range(time)
    # A few early or late stamps would squeeze all the rest into one bar.
    start, end = int(time[len(time) // 200]), int(time[-1 - len(time) // 200])
    if last - first <= 3 * (end - start):
        start, end = first, last
    said, happened = (book.period(start, end).timeline(times, _MOST_BARS) for times in (time, logged))
    middles = np.array([(bar.start + bar.end) // 2 for bar in said["periods"]])
    sides = np.full(len(middles), "train")
    for fold in [fold for fold in split.folds[:1] if not fold.worlds]:
        sides[middles >= fold.train_until] = "gap"
        sides[middles >= fold.test_from] = "test"
    ends = {"first": first, "last": last, "start": start, "end": end}
    return said | ends | {"events": happened["counts"], "sides": [Markup(side) for side in sides]}


_MOST_CHARACTERS = 50_000


def reproduce(book: Logbook, privacy: Privacy) -> Row:
    manifest = read_document(book.results.manifest)
    settings = manifest["settings"]
    if not privacy.quotes:
        settings = shareable(settings, privacy.redact) | {"results": HIDDEN}
        settings["map"] |= {key: HIDDEN for key in ("worlds", "landmarks") if settings["map"][key]}
    text = as_yaml(settings)
    return {
        "settings": escape(text[:_MOST_CHARACTERS]),
        "hidden": HIDDEN in text,
        "commit": manifest.get("commit"),
        "command": manifest.get("command") if privacy.quotes else None,
        "cut": len(text) > _MOST_CHARACTERS,
        "inputs": manifest["inputs"],
        "versions": {escape(name): escape(version) for name, version in manifest["versions"].items()},
    }


_LONGEST_TEXT = 500
# Under its task's name, each section's title, template and values. The template may set `findings`, its few
# plain sentences at the top of the page.
SECTIONS: dict[str, tuple[str, str, Callable[[Logbook, Privacy], Row]]] = {
    "happened": ("What happened", "happened.html", sections.happened),
    "players": ("Players", "players.html", sections.players),
    "newcomers": ("Newcomers", "newcomers.html", sections.newcomers),
    "stories": ("Stories", "stories.html", sections.stories),
    "event_profiles": ("Events", "event_profiles.html", sections.event_profiles),
    "map": ("Map", "world_map.html", sections.world_map),
    "detection": ("Detection", "experiments.html", partial(experiments, task="detection")),
    "forensics": ("Forensics", "experiments.html", partial(experiments, task="forensics")),
    "conversations": ("Conversations", "conversations.html", sections.conversations),
    "roles": ("Roles", "roles.html", sections.roles),
    "ingest": ("The logs", "logs.html", logs),
    "manifest": ("Reproduce", "reproduce.html", reproduce),
}
# The others need their task, and are left out with its reason when it had nothing to work on.
_ALWAYS = ("happened", "ingest", "manifest")


def render_page(book: Logbook, tasks: Collection[str], privacy: Privacy) -> str:
    templates, made, left_out = environment(book, _LONGEST_TEXT, privacy), [], []
    for task, (title, template, values) in SECTIONS.items():
        section: Row = {"id": Markup(task), "title": Markup(title)}
        has_run = book.results.rows("retention") if task == "newcomers" else task in tasks
        if task in _ALWAYS or (has_run and not (book.results.status(task) or {}).get("reason")):
            body = templates.get_template(template).make_module(values(book, privacy))
            made.append(section | {"body": body, "findings": getattr(body, "findings", "")})
        elif has_run:
            left_out.append(section | (book.results.status(task) or {}))
    script = Markup((TEMPLATES / "page.js").read_text("utf-8"))
    digest = Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    page = templates.get_template("page.html").render(
        sections=made, left_out=left_out, script=script, script_digest=digest
    )
    return re.sub(r"\n\s*\n(?=\s*<)", "\n", page)
