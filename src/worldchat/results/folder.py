"""The one owner of a results folder: where things lie in it, and reading them back.

The Snakefile imports this, so data libraries are loaded only when something is read.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldchat.errors import WorldchatError
from worldchat.results.files import read_document, remove
from worldchat.results.jobs import refuse_altered
from worldchat.results.migrations import former_parts, table_from_csv, was_pseudonymised
from worldchat.results.parts import Part, Parts, folder_in, grids_in

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class _Within:
    """An attribute that is a fixed path within the results folder."""

    name: str

    def __get__(self, results: "Results", _: type) -> Path:
        return results.root / self.name


@dataclass(frozen=True)
class Results:
    root: Path

    chat = _Within("normalised/chat.parquet")
    events = _Within("normalised/events.parquet")
    sources = _Within("normalised/sources.json")
    mask = _Within("normalised/mask")
    """Under `pseudonymise`, the names that the logs hold, encrypted."""
    forgotten = _Within("jobs/forgotten")
    """The names of `input.forget`, encrypted, while no run that kept them has written here."""
    pseudonymised = _Within("jobs/pseudonymised")
    """Exists while only pseudonymised runs have written here. Holds `Settings.logged_values`, encrypted."""
    parse_cache = _Within("cache/ingest")
    message_arrays = _Within("corpus/messages")
    event_arrays = _Within("corpus/events")
    encoder = _Within("encoder/model")
    vectors = _Within("encoder/vectors")
    search_index = _Within("encoder/vectors/search")
    search_encoder = _Within("encoder/vectors/model")
    """What `worldchat find` has fetched, where no run had."""
    flagged = _Within("incidents/flagged.parquet")
    split = _Within("split/split.json")
    parts_file = _Within("split/parts.json")
    cuts = _Within("cache/cuts.json")
    descriptions = _Within("incidents/descriptions")
    """What the activities with `sounds_like` sound like in these logs."""
    found_conversations = _Within("conversations/found")
    role_basis = _Within("roles/standing.json")
    """Says what the roles rest on, and whether labels have scored them."""
    sheets = _Within("labelling")
    sheet_note = _Within("roles/sheet.json")
    """Names the sheet that waits to be labelled."""
    player_notes = _Within("players/notes.json")
    sessions = _Within("players/sessions.parquet")
    player_lines = _Within("players/lines.parquet")
    player_roles = _Within("players/roles.parquet")
    map_about = _Within("map/about.json")
    manifest = _Within("manifest.json")
    settings_file = _Within("settings.yaml")
    figures = _Within("figures")
    report = _Within("report/index.html")
    jobs = _Within("jobs")
    lock = _Within(".worldchat.lock")
    logs = _Within("logs")
    run_log = _Within("logs/snakemake.txt")
    """Snakemake's account of each job of the last run."""

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> "Results":
        return cls(Path(os.path.normpath(Path(folder).expanduser())))

    def words(self, tokeniser: str) -> Path:
        return self.root / "corpus/words" / tokeniser

    def parts(self) -> list[Part]:
        return former_parts(self.split) or Parts.load(self.parts_file).parts

    def drop_other_parts(self, kept: Collection[str]) -> None:
        """Deletes the groups and scores of parts that are gone, with the records of their jobs."""
        patterns = ["groups/*/*", "scores/*/*/*"]
        patterns += [
            f"{top}/{jobs}" for top in ("jobs", "logs", "benchmarks") for jobs in ("group/*/*", "score/*/*/*")
        ]
        for path in [path for pattern in patterns for path in self.root.glob(pattern)]:
            if not any(name in path.name for name in kept):
                remove(path)

    def bundles(self) -> list[str]:
        """The bundles of grids for which models have been trained."""
        return sorted({path.parent.name for path in self.root.glob("models/*-*/[!.]*")})

    def _bundle_of(self, grid: str) -> tuple[str, str]:
        """A grid's bundle, and its folder within the bundle's outputs. A bundle's name gives the whole of those."""
        bundle = next((bundle for bundle in self.bundles() if grid in grids_in(bundle)), grid)
        return bundle, folder_in(bundle, grid)

    def groups(self, grid: str, part: str) -> Path:
        """Holds a folder for each fold."""
        bundle, folder = self._bundle_of(grid)
        return self.root / "groups" / bundle / part / folder

    def models(self, grid: str, batch: str) -> Path:
        """Holds a folder for each model of the batch, and that one for each fold."""
        bundle, folder = self._bundle_of(grid)
        return self.root / "models" / bundle / batch / folder

    def shared_models(self, batch: str) -> Path:
        """What a batch has learnt for all grids. Laid out like `models`."""
        return self.models("shared", batch)

    def scores(self, grid: str, batch: str, part: str) -> Path:
        """Laid out like `models`."""
        bundle, folder = self._bundle_of(grid)
        return self.root / "scores" / bundle / batch / part / folder

    def evaluation(self, grid: str) -> Path:
        return self.root / "evaluations" / f"{self._bundle_of(grid)[0]}.json"

    def evaluation_rows(self, *grids: str) -> list[dict[str, Any]]:
        """One for each of these grids, activity and model."""
        paths = {grid: self.evaluation(grid) for grid in grids}
        stored = {path: read_document(path)["rows"] for path in set(paths.values())}
        return [row for grid in grids for row in stored[paths[grid]] if row.get("of", grid) == grid]

    def incidents(self, source: str) -> Path:
        return self.root / "incidents" / f"{source}.json"

    def table_file(self, name: str, kind: str = "csv") -> Path:
        return self.root / "tables" / f"{name}.{kind}"

    def status_file(self, task: str) -> Path:
        return self.root / "status" / f"{task}.json"

    def job_file(self, job: str | Path) -> Path:
        """It has a folder to itself, since Snakemake lists a folder once and would miss a file written later."""
        return self.jobs / job / "job.json"

    def job_of(self, log: Path) -> Path:
        return log.relative_to(self.logs).with_suffix("")

    @property
    def is_ours(self) -> bool:
        """Whether a run has claimed this folder, or the one of which it is a copy."""
        marks = [path for path in (self.sources, self.manifest) if path.is_file()]
        return self.lock.exists() or any(b'"format_version"' in path.read_bytes()[:40] for path in marks)

    def stored_table(self, name: str) -> Path:
        return self.root / "stored" / f"{name}.parquet"

    def has(self, table: str) -> bool:
        return self.table_file(table).exists()

    def table(self, name: str) -> "pa.Table":
        """A table of `tables/` as it was stored. One that no target has made has no rows and no columns."""
        import pyarrow as pa

        from worldchat.results.parquet import read_parquet

        if not self.has(name):
            return pa.table({})
        stored = self.stored_table(name)
        return read_parquet(stored) if stored.exists() else table_from_csv(self.table_file(name))

    def rows(self, name: str, **values: str) -> list[dict[str, Any]]:
        """Its rows that have these values, with times in microseconds."""
        import pyarrow.compute as pc

        from worldchat.results.tables import rows_of

        table = self.table(name)
        for column, value in values.items() if len(table) else ():
            table = table.filter(pc.field(column).cast("string") == value)
        return rows_of(table)

    def status(self, task: str) -> dict[str, Any] | None:
        """A task's `summary`, and the `reason` why it had nothing to work on. None if it has not run."""
        path = self.status_file(task)
        return read_document(path) if path.exists() else None

    def state(self) -> tuple[tuple[str, int], ...]:
        """Differs after any job that changed what can be read here, since each renames its files into place."""
        folders = (self.chat.parent, self.message_arrays.parent, self.root / "tables", self.root / "status")
        return tuple((folder.name, folder.stat().st_mtime_ns) for folder in folders if folder.exists())

    def is_current(self, path: Path) -> bool:
        """Whether this was made from the normalised logs that are here now, and not from earlier ones."""
        index = path / "about.json" if path.is_dir() else path
        return index.exists() and index.stat().st_mtime >= max(
            part.stat().st_mtime for part in self.chat.iterdir()
        )

    @property
    def is_simulated(self) -> bool:
        return "data" in self.table("ingest").column_names

    @property
    def is_pseudonymised(self) -> bool:
        return self.pseudonymised.exists() or was_pseudonymised(self.manifest)

    def check(self, *paths: Path) -> None:
        """Refuses a folder without logs, or one in which these outputs are not as their jobs left them."""
        if not (self.chat.exists() and self.events.exists()):
            raise WorldchatError(
                f"{self.root} holds no logs yet. `worldchat run` with the same config reads them."
            )
        refuse_altered(self.root, self.jobs, paths)
