"""`verdicts.csv` in the labels folder: a moderator's yes or no to single lines, which people may also edit."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from worldchat.config.labels import label_files
from worldchat.errors import WorldchatError
from worldchat.logs.cells import Column, header_key
from worldchat.logs.delimited import find_header
from worldchat.logs.ids import find_ids
from worldchat.logs.log_file import LogFile
from worldchat.logs.side_tables import read_side_table
from worldchat.results.files import atomic_path, locked
from worldchat.results.tables import Row, export, unescape
from worldchat.wording import short

_COLUMNS = ["id", "activity", "verdict"]
# A spreadsheet makes TRUE of a ticked box, and pandas 1.0 of 1.
_MEANINGS = dict.fromkeys(["yes", "y", "true", "1", "1.0"], True)
_MEANINGS |= dict.fromkeys(["no", "n", "false", "0", "0.0"], False)
SPELT = {True: "yes", False: "no", None: None}


def is_yes(verdict: object, place: str) -> bool:
    if (meaning := _MEANINGS.get(str(verdict).strip().casefold())) is None:
        raise WorldchatError(
            f"{place}: the verdict should be yes, no or empty (it is {short(str(verdict))!r})."
        )
    return meaning


@dataclass(frozen=True, eq=False)
class Verdicts:
    given: list[Row]
    """Each has `id`, `activity`, `verdict` and its `place` in a file. Of two on one line, the later counts."""

    @staticmethod
    def read(folder: Path) -> "Verdicts":
        """Rows without a verdict are passed over, so a copy of flagged.csv may be filled in."""
        stats = ((path, path.stat()) for path in sorted(_files(folder), key=_is_csv))
        return _in_files(*((path, (stat.st_ino, stat.st_size, stat.st_ctime_ns)) for path, stat in stats))

    def located(self, ids: Iterable[Column]) -> list[Row]:
        """Those on lines with these ids, each with the `row` of its line among them."""
        wanted = [*dict.fromkeys(one["id"] for one in self.given)]
        rows = dict(zip(wanted, find_ids(pa.array(wanted), ids).tolist(), strict=True)) if wanted else {}
        return [one | {"row": rows[one["id"]]} for one in self.given if rows[one["id"]] >= 0]

    def by_row(self, activities: Iterable[str], ids: Iterable[Column]) -> dict[str, dict[int, bool]]:
        """For each activity. A spreadsheet may have given its name a capital."""
        located = self.located(ids)
        return {
            name: {one["row"]: one["verdict"] for one in located if _same(one["activity"], name)}
            for name in activities
        }

    def on(self, lines: Sequence[tuple[str, str]]) -> list[str | None]:
        """Yes, no or None for each pair of an activity and an id."""
        ids = [*dict.fromkeys(id_ for _, id_ in lines)]
        located = self.located([pa.array(ids, "string")])
        given = {(one["activity"].casefold(), ids[one["row"]]): one["verdict"] for one in located}
        return [SPELT[given.get((activity.casefold(), id_))] for activity, id_ in lines]


def record(folder: Path, lines: Mapping[str, list[str]], verdict: bool | None) -> None:
    """Gives the lines with these ids, by activity, a verdict, or takes theirs back. Other rows and columns stay."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / ".verdicts.lock"):
        path = next(filter(_is_csv, _files(folder)), folder / "verdicts.csv")
        headers, separator, rows = {name: name for name in _COLUMNS}, ",", []
        if path in _files(folder):
            # A broken file is left for its owner to mend.
            Verdicts.read(folder)
            header = find_header(LogFile(path), lambda cells: {*_COLUMNS} <= {*map(header_key, cells)})
            headers = {header_key(name): name for name in header.names[: header.width]}
            separator, rows = header.separator, _read(path, [*headers.keys() - _COLUMNS]).to_pylist()
        for activity, ids in lines.items():
            theirs = Verdicts([row for row in rows if row["id"] and _same(row["activity"] or "", activity)])
            earlier = {row["line"]: row["row"] for row in theirs.located([pa.array(ids)])}
            rows = [row | {"verdict": SPELT[verdict]} if row["line"] in earlier else row for row in rows]
            new = [id_ for at, id_ in enumerate(ids) if at not in earlier.values() and verdict is not None]
            rows += [{"id": id_, "activity": activity, "verdict": SPELT[verdict], "line": 0} for id_ in new]
        columns = [pa.array([row.get(key) for row in rows], "string") for key in headers]
        table = pa.table(columns, [re.sub(f'["{separator}]', " ", name) for name in headers.values()])
        with atomic_path(path.resolve()) as partial, partial.open("wb") as file:
            # Without the mark, Excel garbles accents.
            file.write(b"" if str(rows).isascii() else codecs.BOM_UTF8)
            next(export(file, [table], simulated=False, separator=separator))


@lru_cache(1)
def _in_files(*files: tuple[Path, object]) -> Verdicts:
    """Each file comes with what shows that it has changed."""
    given = []
    for path, _ in files:
        for row in _read(path).to_pylist():
            place = f"{path}, line {row['line']}"
            if row["verdict"] and not (row["id"] and row["activity"]):
                raise WorldchatError(f"{place}: a verdict needs the line's `id` and an `activity`.")
            if row["verdict"]:
                given.append(row | {"verdict": is_yes(row["verdict"], place), "place": place})
    return Verdicts(given)


def _files(folder: Path) -> list[Path]:
    return [path for path in label_files(folder, ("verdicts",)) if path.stat().st_size > len(codecs.BOM_UTF8)]


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _read(path: Path, further: Iterable[str] = ()) -> pa.Table:
    table = read_side_table(path, _COLUMNS, [*further])
    return pa.table([*map(unescape, table.columns[:-1]), table["line"]], table.column_names)


def _same(typed: str, activity: str) -> bool:
    return typed.casefold() == activity.casefold()
