"""The options that commands share, the config and results that they name, and where the workflow's files are."""

import argparse
import math
import shlex
from pathlib import Path

from worldchat.cli.output import note
from worldchat.config.settings import Settings, check_config, merge, read_config
from worldchat.errors import WorldchatError
from worldchat.planning.sealed import unsealed
from worldchat.results.folder import Results
from worldchat.times import microseconds

DEFAULT_CONFIG = Path("my.yaml")
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its top.
WORKFLOW = _PACKAGE / "pipeline" if (_PACKAGE / "pipeline/workflow").is_dir() else _PACKAGE.parents[1]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"should be a whole number from 1 (it is {text!r})")
    return int(text)


def duration(text: str) -> int:
    try:
        return min(microseconds(text), 2**60)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"should be a number (it is {text!r})")


def add_config_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        default=DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None,
        metavar="FILE",
        help=f"the run's settings (default: {DEFAULT_CONFIG} if it exists, else the simulated world)",
    )


def add_dates_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--from", dest="first", metavar="DATE", help="with a time or not, in input.timezone")
    parser.add_argument(
        "--to", dest="last", metavar="DATE", help="included; each alone runs to the logs' end"
    )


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
    option = "" if out == DEFAULT_CONFIG else f" --config {shlex.quote(str(out))}"
    print(f"{said}Wrote {out}. Next: worldchat run{option}")


def load_settings(config: Path | None) -> Settings:
    """The settings as the workflow sees them: the user's file on top of config.yaml."""
    values = merge(read_config(WORKFLOW / "config.yaml"), unsealed(read_config(config)) if config else {})
    settings = check_config(values, [config] if config else [])
    if not settings.input.pseudonymise:
        return settings
    from worldchat.logs.masking import Mask, as_shown
    from worldchat.logs.pseudonyms import hide_with

    mask = Mask.load(Results.at(settings.results))
    hide_with(mask.value)
    return as_shown(settings, mask)


def open_results(settings: Settings, *read: str) -> Results:
    """The results for a command that reads the normalised logs and these folders. It says if they are outdated."""
    from worldchat.logs.freshness import why_outdated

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
