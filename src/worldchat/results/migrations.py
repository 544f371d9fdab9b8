"""Reads what earlier releases stored. No other file knows an earlier format."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldchat.results.files import format_version, read_document
from worldchat.results.parts import Part

if TYPE_CHECKING:
    import pyarrow as pa

# What formats 1 and 2 wrote besides the outputs of today's rules.
FORMER_OUTPUTS = (
    r"(groups|scores|models|(logs|benchmarks)/(group|score|train|evaluate))/(detection|forensics)-[^/]+"
    r"|(logs|benchmarks)/(ingest|data_summary|comparisons|stories|players|(detection|forensics)_tables"
    r"|(conversations|incidents|map|players|report|roc_figure|roles|tokenise|train/shared)/[^/]+)\.(log|tsv)"
    r"|\.lock|jobs/code\.json|jobs/[^/]+/(receipt|[0-9a-f]{16}\.json)|conversations/paper"
    r"|tables/(map_terrain|story_quality)\.csv"
)


def former_parts(split: Path) -> list[Part]:
    """Format 1 kept each fold's test side whole, where a part with no name would lie."""
    return [Part("")] if format_version(split) == 1 else []


def was_pseudonymised(manifest: Path) -> bool:
    """Format 1 says so only in its manifest."""
    is_old = manifest.exists() and format_version(manifest) == 1
    return is_old and bool(read_document(manifest)["settings"]["input"]["pseudonymise"])


def stored_batch(models: Path, name: str, batch: str) -> str:
    """Among a grid's `models`, the batch that holds this one. Formats 1 and 2 kept variants of `paper` in `quick`."""
    return "quick" if not (models / batch).exists() and (models / "quick" / name).exists() else batch


def table_from_csv(path: Path) -> "pa.Table":
    """Formats 1 and 2 have their tables only as CSV. That quotes text alone, so a player named 007 stays text."""
    import pyarrow as pa
    from pyarrow import csv

    from worldchat.results.tables import unescape

    content, lines = path.read_bytes(), csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
    blanked = csv.read_csv(pa.BufferReader(re.sub(rb'(?:"[^"]*")+', b"text", content)), parse_options=lines)
    # A table without rows shows no types.
    types = {field.name: field.type if len(blanked) else pa.string() for field in blanked.schema}
    cells = csv.ConvertOptions(column_types=types, strings_can_be_null=True, quoted_strings_can_be_null=False)
    table = csv.read_csv(pa.BufferReader(content), parse_options=lines, convert_options=cells)
    columns = [unescape(column) if column.type == pa.string() else column for column in table.columns]
    return pa.table(columns, table.column_names)


def upgrade_model(arrays: dict[str, Any], about: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model of detection or forensics as today's code would have stored it. Its scores stay the same."""
    import numpy as np

    learnt = about["learnt"]
    if learnt.get("stacks") and "channels" not in learnt:
        # Format 1's `best` knew no channels or styles, and a name's first word stood for one speaker alone.
        learnt |= {"cued": [*learnt["stacks"]], "channels": [], "shared_names": False}
        arrays["manners"] = np.zeros((1, *arrays["ordinary"].shape), np.float32)
        for activity, stack in learnt["stacks"].items():
            # It listed each tree as the names of its features, its thresholds and its leaves.
            asked, *numbers = (np.array([tree[part] for tree in stack["trees"]]) for part in range(3))
            names, features = np.unique(asked, return_inverse=True)
            stack["names"], prefix = names.tolist(), f"trees_{about['activities'].index(activity)}"
            arrays[f"{prefix}_features"] = features.reshape(asked.shape)
            arrays[f"{prefix}_thresholds"], arrays[f"{prefix}_leaves"] = map(np.float32, numbers)
    if "examples" in arrays and "example_starts" not in arrays:
        # Format 2's `described` had no scorer, and went by the nearest example alone.
        arrays["example_starts"] = np.cumsum([0, *map(len, learnt["lines"].values())])[:-1]
    if "cued" in learnt:
        learnt["with_events"] = learnt.pop("cued")
    renamed = {"manners": "styles", "manner_weights": "style_weights", "rarity": "idf"}
    return {renamed.get(name, name): array for name, array in arrays.items()}, about
