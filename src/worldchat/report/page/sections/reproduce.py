"""The settings, input checksums and versions that the run rests on."""

from typing import Any

import yaml
from markupsafe import escape

from worldchat.report.page.privacy import HIDDEN, Privacy
from worldchat.report.page.run import Row, Run
from worldchat.results.documents import read_document

_MOST_FILES = 200
_MOST_CHARACTERS = 50_000
# Any other key of `input` holds paths, names or pieces of chat, and so will one that is added later.
_HARMLESS_INPUT = {
    "format",
    "timezone",
    "date_order",
    "encoding",
    "event_time",
    "max_rejected",
    "pseudonymise",
}


def reproduce(run: Run) -> Row:
    manifest = read_document(run.results.manifest)
    settings = _shareable(manifest["settings"], run.privacy) if run.privacy else manifest["settings"]
    text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110)
    return {
        "settings": escape(text[:_MOST_CHARACTERS]),
        "hidden": HIDDEN in text,
        "cut": len(text) > _MOST_CHARACTERS,
        "inputs": manifest["inputs"][:_MOST_FILES],
        "all_inputs": len(manifest["inputs"]),
        "versions": {escape(name): escape(version) for name, version in manifest["versions"].items()},
    }


def _shareable(settings: Row, privacy: Privacy) -> Row:
    def redacted(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: redacted(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [redacted(inner) for inner in value]
        return privacy.redact(value) if isinstance(value, str) else value

    shown = redacted(settings) | {"results": HIDDEN}
    shown["input"] = {
        key: value if key in _HARMLESS_INPUT else value and HIDDEN for key, value in settings["input"].items()
    }
    shown["map"] |= {key: HIDDEN for key in ("worlds", "landmarks") if shown["map"][key]}
    return shown
