"""Renders each section, and puts them on one page."""

import base64
import hashlib
import importlib
import re
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from worldchat import __version__
from worldchat.report.page import wording
from worldchat.report.page.run import Run
from worldchat.report.page.sections import SECTIONS

_TEMPLATES = Path(__file__).parent / "templates"
_LONGEST_TEXT = 500
# Control characters, and those that would turn the direction of the text after them.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def render_page(run: Run) -> str:
    environment = _environment(run)
    shown, left_out = [], []
    for section in SECTIONS:
        if section.task not in run.tasks:
            continue
        if reason := run.reason(section.task) if section.optional else None:
            left_out.append({"title": Markup(section.title), "reason": reason})
            continue
        module = importlib.import_module(section.module)
        template = environment.get_template(f"{section.module.rpartition('.')[2]}.html")
        rendered = template.make_module(module.gather(run, section.task))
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
