"""What a stage is given."""

import hashlib
import io
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldchat.results.files import atomic_path, remove
from worldchat.results.folder import Results

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from matplotlib.figure import Figure

_ROWS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    """The rule's wildcards and its settings."""
    inputs: dict[str, Any]
    """A path, or a list of paths, under each name that the rule gives."""
    outputs: dict[str, Any]
    """The same, but set aside: all are renamed into place when the stage ends well."""
    results: Results
    threads: int
    simulated: bool
    code: str = ""
    """A digest of the package and its libraries."""
    name: Path = Path()
    watched: list[Path] = field(default_factory=list)
    """Files outside the results that the stage both reads and writes. A later change to one reruns it."""
    undeclared: list[Path] = field(default_factory=list)
    """What it wrote besides its outputs. The job runs again if one of these is deleted or changed."""

    def write_figure(self, name: str, figure: "Figure | None") -> None:
        """One with nothing to show is not written. So no rule declares a figure: Snakemake would miss it."""
        from worldchat.report.figures import save_figure

        paths = [self.results.figures / f"{name}.{kind}" for kind in ("png", "pdf")]
        save_figure(figure, paths, self.simulated)
        self.undeclared.extend(paths)

    def write_table(self, output: str | Path, table: "pa.Table | Iterable[pa.Table]") -> None:
        """Exports a table to the output of this name or path. One of `tables/` is stored too."""
        from worldchat.results.tables import write_table

        path = self.outputs[output] if isinstance(output, str) else output
        name = path.stem.removeprefix(".partial-")
        is_result = path.parent == self.results.table_file(name).parent
        write_table(path, table, self.simulated, self.results.stored_table(name) if is_result else None)

    def reuse_or(self, make: Callable[[], None], *data: "Path | np.ndarray", chat_rows: "np.ndarray") -> None:
        """Makes the outputs, unless this job last ran with the same code, settings, data and rows of the chat.

        Added logs rerun every job that reads the chat. This spares those that learn from a few rows of it.
        """
        from pyarrow import csv

        from worldchat.results.parquet import take_rows

        digest = hashlib.sha256(
            repr((self.code, self.settings)).encode() + chat_rows.astype("int64").tobytes()
        )
        for item in data:
            for part in sorted(item.iterdir()) if isinstance(item, Path) and item.is_dir() else [item]:
                digest.update(part.read_bytes() if isinstance(part, Path) else part.tobytes())
        for start in range(0, len(chat_rows), _ROWS_AT_ONCE):
            text = io.BytesIO()
            csv.write_csv(take_rows(self.inputs["chat"], chat_rows[start : start + _ROWS_AT_ONCE]), text)
            digest.update(text.getvalue())
        kept = self.results.root / "cache/reused" / self.name / digest.hexdigest()[:16]
        if kept.is_dir():
            for name, path in self.outputs.items():
                _copy(kept / name, path)
            return
        make()
        remove(kept.parent)
        with atomic_path(kept) as partial:
            partial.mkdir()
            for name, path in self.outputs.items():
                _copy(path, partial / name)


def _copy(source: Path, target: Path) -> None:
    (shutil.copytree if source.is_dir() else shutil.copy2)(source, target)
