"""The options for reading and writing a config that commands share, and where the workflow's own files are."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from worldchat.errors import WorldchatError

if TYPE_CHECKING:
    from worldchat.config.settings import Settings
    from worldchat.results.folder import Results

DEFAULT_CONFIG = Path("my.yaml")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its top.
WORKFLOW = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline").is_dir() else _PACKAGE.parents[1]


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        default=DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None,
        metavar="FILE",
        help=f"the run's settings (default: {DEFAULT_CONFIG} if it exists, else the simulated world)",
    )


def config_option(config: Path | None) -> str:
    """What a suggested command needs to find this config."""
    return "" if config in (None, DEFAULT_CONFIG) else f" --config {shlex.quote(str(config))}"


def add_out_options(parser: argparse.ArgumentParser, force: str) -> None:
    about = "the config to write (default: %(default)s)"
    parser.add_argument("--out", type=Path, default=DEFAULT_CONFIG, metavar="FILE", help=about)
    parser.add_argument("--force", action="store_true", help=force)


def check_out(out: Path, force: bool) -> None:
    if out.exists() and not force:
        raise WorldchatError(f"{out} exists. Add --force to replace it, or name another file with --out.")
    if not out.parent.is_dir():
        raise WorldchatError(f"{out.parent}: there is no such folder for --out.")


def write_config(out: Path, text: str) -> None:
    """An older one is kept beside it."""
    said = ""
    if out.exists():
        spares = (out.with_name(f"{out.stem}.old{number or ''}.yaml") for number in range(10_000))
        said = f"The old config is now {out.rename(next(path for path in spares if not path.exists()))}.\n"
    out.write_text(text, encoding="utf-8")
    print(f"{said}Wrote {out}. Next: worldchat run{config_option(out)}")


def load_settings(config: Path | None) -> "Settings":
    """The settings as the workflow sees them: the user's file on top of config.yaml."""
    from worldchat.config.settings import check_config, merge, read_config
    from worldchat.results.folder import Results

    values = merge(read_config(WORKFLOW / "config.yaml"), read_config(config) if config else {})
    settings = check_config(values, [config] if config else [])
    if not settings.input.pseudonymise:
        return settings
    from worldchat.logs.masking import Mask, as_shown
    from worldchat.logs.pseudonyms import hide_with

    mask = Mask.load(Results.at(settings.results))
    hide_with(mask.value)
    return as_shown(settings, mask)


def open_results(settings: "Settings", *read: str) -> "Results":
    """The results for a command that reads the normalised logs and these folders. It says if they are outdated."""
    from worldchat.cli.output import note
    from worldchat.logs.freshness import why_outdated
    from worldchat.results.folder import Results

    results = Results.at(settings.results)
    results.check(results.chat.parent, *(results.root / folder for folder in read))
    if results.is_simulated and not settings.simulated:
        raise WorldchatError(
            f"{results.root} holds the simulated world, not your logs. `worldchat run` with the same config reads them."
        )
    if settings.input.pseudonymise and not results.is_pseudonymised:
        raise WorldchatError(
            f"`pseudonymise` is on, but {results.root} still holds real names. "
            "`worldchat run` with the same config replaces them."
        )
    found = map(results.table_file, ("incidents", "floods") if "tables" in read else ())
    if outdated := why_outdated(results, settings.input, *found):
        note(outdated)
    return results
