"""The results, opened for questions. Arrays narrow by time and player, and DuckDB by what the Parquet files hold."""

import difflib
import glob
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from worldchat.config.settings import Settings
from worldchat.corpus.encoding import MESSAGE_COLUMNS, encode_messages
from worldchat.corpus.messages import Messages, usual_range
from worldchat.corpus.tokenisers import spellings
from worldchat.descriptions.verdicts import Verdicts
from worldchat.errors import WorldchatError
from worldchat.history.happenings import Happenings
from worldchat.history.people import People
from worldchat.history.periods import Period
from worldchat.logs.freshness import as_read, why_outdated
from worldchat.logs.masking import Mask
from worldchat.logs.names import PlayerNames, other_names
from worldchat.results.folder import Results
from worldchat.results.parquet import open_parts, part_paths, read_parts, take_rows
from worldchat.results.tables import Row, rows_of
from worldchat.wording import readable, short, straight, word_pattern

_TERM = re.compile(r'(?<!\S)"([^"]*[^"\s][^"]*)"(?!\S)|(\S+)')
_MOST_TERMS = 20
_SUGGESTED = 8
_SAMPLE = 100_000
_OPTIONS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Nothing spills to disk.
    "temp_directory": "",
    # Each holds its own buffers, so on a large machine the memory would grow with the cores.
    "threads": min(os.cpu_count() or 1, 4),
}


class UnknownNameError(WorldchatError):
    """`near` has what may have been meant."""

    def __init__(self, noun: str, typed: str, near: list[str]) -> None:
        self.problem = f"These results have no {noun} {short(typed, 80)!r}."
        self.typed, self.near = typed, near
        super().__init__(self.problem + f" Did you mean {' or '.join(map(repr, near[:3]))}?" * bool(near))


class Logbook:
    """The one way in for commands and pages. Only the normalised logs must exist."""

    def __init__(self, results: Results, settings: Settings) -> None:
        self.results, self.settings = results, as_read(results, settings)
        self._typed, self.labels = settings.input, settings.input.labels_folder
        # After `ingest` alone, the arrays of earlier logs may still lie there.
        if results.is_current(results.message_arrays):
            self.messages = Messages.load(results.message_arrays)
        else:
            self.messages = encode_messages(read_parts(results.chat, [*MESSAGE_COLUMNS, "channel", "text"]))
        self._database = duckdb.connect(config=_OPTIONS)
        self._database.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL TimeZone = 'UTC'")
        views = {"chat": results.chat, "events": results.events}
        views |= {"sessions": results.sessions, "shown": results.player_lines}
        self.views = {name for name, path in views.items() if path.exists()}
        for name in self.views:
            self._database.execute(f"CREATE VIEW {name} AS {_numbered(views[name])}")
        listed = self.query("SELECT DISTINCT unnest(participants) AS name FROM events")["name"]
        self.players = _extended(self.messages.speakers, listed)
        """The speakers under their numbers, then those who are only in events."""
        self.player_numbers = {name: number for number, name in enumerate(self.players)}
        self.other_names = other_names(results.chat.parent)
        known = self.other_names | {name: name for name in self.players}
        self.known_names = {name: player for name, player in known.items() if player in self.player_numbers}
        self.worlds = _extended(self.messages.worlds, self.query("SELECT DISTINCT world FROM events")[0])
        logged = self.query("SELECT epoch_us(time) FROM events ORDER BY ALL")[0].to_numpy()
        zone = self.settings.input.timezone
        self.whole = Period(0, 0, zone).days(*usual_range(self.messages.time, logged))
        """The days from the logs' first message or event to their last, without stray stamps."""

    @cached_property
    def happenings(self) -> Happenings:
        return Happenings(self)

    @cached_property
    def people(self) -> People:
        return People(self)

    @cached_property
    def mask(self) -> Mask:
        """Turns the real names in what is typed, in any letter case, into their pseudonyms."""
        return Mask.load(self.results) if self.settings.input.pseudonymise else Mask({})

    @property
    def verdicts(self) -> Verdicts:
        """As they stand now, and not at the last run."""
        return Verdicts.read(self.labels)

    @property
    def unmade(self) -> dict[str, str]:
        """The targets that have not run yet, and what each would add to an overview."""
        adding = {"incidents": ("incidents", "incidents"), "players": ("floods", "floods and hours")}
        return {target: what for target, (table, what) in adding.items() if not self.results.has(table)}

    @property
    def outdated(self) -> str | None:
        return why_outdated(self.results, self._typed, *map(self.results.table_file, ("incidents", "floods")))

    def period(self, first: int, last: int) -> Period:
        """From one moment to another, both included."""
        return Period(first, last + 1, self.whole.timezone)

    def player(self, typed: str) -> str:
        """The player who has or had this name. Under `pseudonymise` it may be typed as it was logged."""
        logged = PlayerNames(self.settings.input, self.results.chat.parent)
        for name in (typed, logged.of(typed), self.mask.text(typed.strip())):
            if name in self.player_numbers:
                return name
        return as_logged(typed, self.known_names, "player")

    def as_typed(self, term: str) -> str:
        """A telling word or phrase as players spell it."""
        return readable(" ".join(self._spellings.get(word, word) for word in term.split(" ")))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        sample = self.query(
            "SELECT text FROM chat WHERE row % ? = 0 ORDER BY row", len(self.messages) // _SAMPLE + 1
        )
        return spellings(sample["text"].to_pylist())

    def query(self, sql: str, *values: Any) -> pa.Table:
        """`chat` and `events` are the normalised tables, with each row's position in `row`."""
        with self._database.cursor() as cursor:
            return cursor.sql(sql, params=values).to_arrow_table()

    def lines(self, rows: Sequence[int] | np.ndarray) -> list[Row]:
        """The messages at these positions, in order."""
        return rows_of(self.fetch(rows))

    def fetch(self, rows: Sequence[int] | np.ndarray) -> pa.Table:
        rows = np.unique(np.asarray(rows, np.int64))
        return take_rows(self.results.chat, rows).append_column("row", pa.array(rows))

    def search(
        self, period: Period, words: str = "", player: str = "", world: str = "", channel: str = ""
    ) -> np.ndarray:
        """The positions of the messages that hold all the words, in any letter case."""
        span = period.rows(self.messages.time)
        kept = np.ones(span.stop - span.start, bool)
        if player:
            kept &= self.messages.speaker[span] == self.player_numbers[player]
        if world:
            kept &= self.messages.world[span] == self.worlds.index(world)
        if channel:
            kept &= self.messages.channel[span] == self.messages.channels.index(channel)
        rows = span.start + np.flatnonzero(kept)
        # The longest is likely the rarest, and spares the others most of their work.
        if not (terms := sorted(terms_of(words), key=lambda term: -len(term[0]))):
            return rows
        if len(terms) > _MOST_TERMS:
            raise WorldchatError(f'A search takes {_MOST_TERMS} words at most. Put a phrase "in quotes".')
        holding = self.matching(period, *(word_pattern(term, whole, whole) for term, whole in terms))
        return rows[np.isin(rows, holding, kind="table")]

    def said_at(self, **filters: str) -> np.ndarray:
        """When the messages of a player, world or channel were said. Without those it copies nothing."""
        time = self.messages.time
        return time[self.search(self.whole, **filters) if any(filters.values()) else self.whole.rows(time)]

    def matching(self, period: Period, *patterns: str) -> np.ndarray:
        """The positions of the messages that match all these regular expressions."""
        sql = f"SELECT row FROM chat WHERE time BETWEEN {_stamp(period.start)} AND {_stamp(period.end)}"
        return np.asarray(self.query(sql + " AND regexp_matches(text, ?)" * len(patterns), *patterns)["row"])

    def find_message(self, wanted: str, time: int | None = None) -> int | None:
        """The position of the message with this id. Its time, if known, spares a pass over all ids."""
        sql, rows = "SELECT row FROM chat WHERE id = ?", []
        if time is not None and self.whole.start <= time < self.whole.end:
            rows = self.query(f"{sql} AND time = {_stamp(time)}", wanted)["row"].to_pylist()
        return next(iter(rows or self.query(sql, wanted)["row"].to_pylist()), None)

    def context(self, row: int, reach: int) -> np.ndarray:
        """A message with `reach` more of its world on each side."""
        rows = np.flatnonzero(self.messages.world == self.messages.world[row])
        at = int(np.searchsorted(rows, row))
        return rows[max(at - reach, 0) : at + reach + 1]


def as_logged(typed: str, names: Mapping[str, str] | Sequence[str], noun: str) -> str:
    """The one of these names that was typed, in any letter case, or what it maps to."""
    known = names if isinstance(names, Mapping) else {name: name for name in names}
    folded, wanted = {name.casefold(): known[name] for name in known if name}, typed.strip().casefold()
    if typed in known or wanted in folded:
        return known[typed] if typed in known else folded[wanted]
    near = [name for name in folded if wanted in name][:_SUGGESTED]
    near = near or difflib.get_close_matches(wanted[:60], folded, _SUGGESTED)
    offered = near or (folded if len(folded) <= 2 * _SUGGESTED else ())
    raise UnknownNameError(noun, typed, [folded[name] for name in offered])


def terms_of(typed: str) -> list[tuple[str, bool]]:
    """Each word or quoted phrase, and whether it was quoted. A quoted one must stand as whole words."""
    terms = [(phrase.strip() or word, bool(phrase)) for phrase, word in _TERM.findall(straight(typed))]
    return list(dict.fromkeys(terms))


def _stamp(time: int) -> str:
    return f"make_timestamptz({int(time)})"


def _numbered(path: Path) -> str:
    sizes = [part.metadata.num_rows for part in open_parts(path)]
    files = ", ".join(str(duckdb.ConstantExpression(glob.escape(str(part)))) for part in part_paths(path))
    first_rows = f"{np.cumsum([0, *sizes]).tolist()}::BIGINT[]"
    return f"""
        SELECT *, ({first_rows})[file_index::BIGINT + 1] + file_row_number AS row
        FROM read_parquet([{files}], hive_partitioning = false)
    """


def _extended(known: list[str], more: pa.ChunkedArray) -> list[str]:
    return [*known, *sorted(set(more.fill_null("").to_pylist()).difference(known))]
