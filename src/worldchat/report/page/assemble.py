"""Renders each section, and puts them on one page."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from worldchat import __version__
from worldchat.report.page import wording
from worldchat.report.page.run import Row, Run
from worldchat.report.page.sections.conversations import conversations, roles
from worldchat.report.page.sections.events import event_profiles, stories
from worldchat.report.page.sections.experiments import experiments
from worldchat.report.page.sections.logs import logs
from worldchat.report.page.sections.players import players
from worldchat.report.page.sections.reproduce import reproduce
from worldchat.report.page.sections.world_map import world_map

_TEMPLATES = Path(__file__).parent / "templates"
_LONGEST_TEXT = 500
# Control characters, and those that would turn the direction of the text after them.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Section(NamedTuple):
    task: str
    title: str
    template: str
    """It may set `findings`, its few plain sentences at the top of the page."""
    values: Callable[[Run], Row]
    optional: bool = True
    """Whether it is left out, with the task's reason, when the task had nothing to work on."""


SECTIONS = [
    Section("ingest", "The logs", "logs.html", logs, optional=False),
    Section("detection", "Detection", "experiments.html", partial(experiments, task="detection")),
    Section("forensics", "Forensics", "experiments.html", partial(experiments, task="forensics")),
    Section("map", "Map", "world_map.html", world_map),
    Section("event_profiles", "Events", "event_profiles.html", event_profiles),
    Section("stories", "Stories", "stories.html", stories),
    Section("conversations", "Conversations", "conversations.html", conversations),
    Section("roles", "Roles", "roles.html", roles),
    Section("players", "Players", "players.html", players),
    Section("manifest", "Reproduce", "reproduce.html", reproduce, optional=False),
]


def render_page(run: Run) -> str:
    environment = _environment(run)
    shown, left_out = [], []
    for section in SECTIONS:
        if section.task not in run.tasks:
            continue
        if section.optional and (reason := (run.results.status(section.task) or {}).get("reason")):
            left_out.append({"title": Markup(section.title), "reason": reason})
            continue
        rendered = environment.get_template(section.template).make_module(section.values(run))
        findings = getattr(rendered, "findings", "")
        shown.append(
            {
                "id": Markup(section.task),
                "title": Markup(section.title),
                "body": rendered,
                "findings": findings,
            }
        )
    style, script = (Markup((_TEMPLATES / name).read_text("utf-8")) for name in ("page.css", "page.js"))
    digest = Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    page = environment.get_template("page.html").render(
        sections=shown, left_out=left_out, style=style, script=script, script_digest=digest
    )
    return re.sub(r"\n\s*\n(?=\s*<)", "\n", page)


def _environment(run: Run) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=partial(_finish, run),
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    zone = run.settings.input.timezone
    environment.filters |= wording.FILTERS | {"moment": partial(wording.moment, timezone=zone)}
    environment.globals |= {"quotes": run.quotes, "simulated": run.settings.simulated}
    environment.globals |= {"version": Markup(__version__), "timezone": Markup.escape(zone)}
    return environment


def _finish(run: Run, value: Any) -> Any:
    """Every value passes here before it is escaped, so no template can forget to shorten or redact it."""
    if value is None:
        return ""
    if isinstance(value, int | float) or hasattr(value, "__html__"):
        return value
    text = _UNSEEN.sub("", str(value))
    return wording.short(
        run.privacy.redact(text[: 2 * _LONGEST_TEXT]) if run.privacy else text, _LONGEST_TEXT
    )
