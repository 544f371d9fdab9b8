"""Keeps a pseudonymised results folder fit to share. A run calls this first, with the lock held."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from worldchat.config.settings import Settings
from worldchat.logs.pseudonyms import encrypt
from worldchat.results.atomic import aside
from worldchat.results.folder import Results
from worldchat.results.purge import purge
from worldchat.roles.sheets.folder import drop_untouched, saved_sheets
from worldchat.wording import counted, printable

_MOST_NAMED = 10


def prepare(results: Results, settings: Settings, outputs: Iterable[str], inputs: Iterable[Path]) -> str:
    """Empties the folder if a run without `pseudonymise` has written into it. Returns what to tell the user.

    `outputs` are regular expressions for the paths that the rules write, within the folder.
    """
    if not settings.input.pseudonymise:
        results.pseudonymised.unlink(missing_ok=True)
        return ""
    lines = []
    if not results.pseudonymised.exists():
        inputs, sheets = list(inputs), drop_untouched(results.sheets)
        purged = purge(results, outputs, [*inputs, *results.sheets.glob("*")])
        if deleted := sheets + purged.deleted:
            places = Counter(path.relative_to(results.root).parts[0] for path in deleted)
            lines.append(
                f"`pseudonymise` is on, so {counted(len(deleted), 'file')} that earlier runs wrote into "
                f"{results.root} went, as they may hold real names: "
                + ", ".join(f"{place} ({count:,})" for place, count in sorted(places.items()))
                + "."
            )
        inside = [path for path in inputs if path.resolve().is_relative_to(results.root.resolve())]
        if left := purged.left + [path for path in inside if path.parent.name != results.sheets.name]:
            lines.append(
                f"Not written by worldchat, and left as they are: {_some(left)}. Check them before sharing."
            )
    if saved := saved_sheets(results.sheets):
        lines.append(
            f"Labelling sheets that you saved are kept, and may hold real names: {', '.join(map(str, saved))}."
        )
    with aside(results.pseudonymised) as path:
        path.write_bytes(encrypt(json.dumps(settings.logged_values).encode()))
    return printable("\n".join(lines), keep="\n")


def _some(paths: list[Path]) -> str:
    rest = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(map(str, paths[:_MOST_NAMED])) + rest
