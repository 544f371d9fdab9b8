"""Renders each section, and puts them on one page."""

import base64
import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from worldchat.report.page.run import Row, Run
from worldchat.report.page.sections.conversations import conversations, roles
from worldchat.report.page.sections.events import event_profiles, stories
from worldchat.report.page.sections.experiments import experiments
from worldchat.report.page.sections.happened import happened
from worldchat.report.page.sections.logs import logs
from worldchat.report.page.sections.players import players
from worldchat.report.page.sections.reproduce import reproduce
from worldchat.report.page.sections.world_map import world_map
from worldchat.report.page.templating import TEMPLATES, environment

_LONGEST_TEXT = 500


class Chapter(NamedTuple):
    task: str
    title: str
    template: str
    """It may set `findings`, its few plain sentences at the top of the page."""
    values: Callable[[Run], Row]
    optional: bool = True
    """Whether it needs its task, and is left out with the task's reason when that had nothing to work on."""


SECTIONS = [
    Chapter("happened", "What happened", "happened.html", happened, optional=False),
    Chapter("players", "Players", "players.html", players),
    Chapter("stories", "Stories", "stories.html", stories),
    Chapter("event_profiles", "Events", "event_profiles.html", event_profiles),
    Chapter("map", "Map", "world_map.html", world_map),
    Chapter("detection", "Detection", "experiments.html", partial(experiments, task="detection")),
    Chapter("forensics", "Forensics", "experiments.html", partial(experiments, task="forensics")),
    Chapter("conversations", "Conversations", "conversations.html", conversations),
    Chapter("roles", "Roles", "roles.html", roles),
    Chapter("ingest", "The logs", "logs.html", logs, optional=False),
    Chapter("manifest", "Reproduce", "reproduce.html", reproduce, optional=False),
]


def render_page(run: Run) -> str:
    templates = environment(run.book, _LONGEST_TEXT, run.privacy)
    shown, left_out = [], []
    for section in SECTIONS:
        if section.optional and section.task not in run.tasks:
            continue
        if section.optional and (reason := (run.results.status(section.task) or {}).get("reason")):
            left_out.append({"title": Markup(section.title), "reason": reason})
            continue
        rendered = templates.get_template(section.template).make_module(section.values(run))
        findings = getattr(rendered, "findings", "")
        shown.append(
            {
                "id": Markup(section.task),
                "title": Markup(section.title),
                "body": rendered,
                "findings": findings,
            }
        )
    script = Markup((TEMPLATES / "page.js").read_text("utf-8"))
    digest = Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode())
    page = templates.get_template("page.html").render(
        sections=shown, left_out=left_out, script=script, script_digest=digest
    )
    return re.sub(r"\n\s*\n(?=\s*<)", "\n", page)
