"""Which name the normalised logs give each player."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import pyarrow as pa

from worldchat.config.inputs import Input
from worldchat.errors import WorldchatError
from worldchat.logs.cells import map_distinct, one_label, with_columns, with_items
from worldchat.logs.pseudonyms import local_secret, pseudonym
from worldchat.logs.schema import CONSOLE
from worldchat.results.parquet import read_parquet, write_parquet


def other_names(folder: Path) -> dict[str, str]:
    """The former names, nicknames and aliases in a folder of normalised logs, each with its player."""
    path = folder / "names.parquet"
    return dict(zip(*read_parquet(path).to_pydict().values(), strict=True)) if path.exists() else {}


class PlayerNames:
    """From a name as logged to the name in the normalised logs, by `input.aliases`, `input.pseudonymise`
    and, given their `folder`, the renames that the logs showed."""

    def __init__(self, settings: Input, folder: Path | None = None) -> None:
        self._kept: dict[str, str] = {}
        self._stored = other_names(folder) if folder else {}
        self._secret = local_secret() if settings.pseudonymise else None
        self._logged: set[str] = set()
        for alias in settings.aliases:
            name = one_label(alias.name)
            for other in set(map(one_label, alias.also)) - {name}:
                if self._kept.setdefault(other, name) != name:
                    raise WorldchatError(
                        f"Setting `input.aliases`: {other} is listed under both {self._kept[other]} and {name}."
                    )
        self._kept = {other: self._last_in_chain(other) for other in self._kept}

    def _last_in_chain(self, name: str) -> str:
        for _ in range(len(self._kept) + 1):
            if name not in self._kept:
                return name
            name = self._kept[name]
        raise WorldchatError(
            f"Setting `input.aliases`: the names of {name} go in a circle. Keep one of them."
        )

    def learn(self, others: dict[str, str], logged: Iterable[str]) -> None:
        """Takes the other names that the logs show. An alias of a former name holds for its player."""
        aliased = {*self._kept, *self._kept.values()}
        for other, player in others.items():
            if other not in aliased:
                self._kept[other] = player
            elif (alias := self._last_in_chain(other)) != (name := self._last_in_chain(player)):
                self._kept[name] = alias
        self._kept = {other: self._last_in_chain(other) for other in self._kept}
        self._logged = set(logged)

    @property
    def known(self) -> set[str]:
        """Every name that the logs or the aliases know."""
        return {*self._logged, *self._kept, *self._kept.values()}

    def drop(self, names: set[str]) -> None:
        self._kept = {other: name for other, name in self._kept.items() if other not in names}
        self._logged -= names

    def save(self, path: Path) -> None:
        names = sorted((self._masked(other), self.of(other)) for other in self._kept)
        columns = [pa.array([pair[side] for pair in names], pa.string()) for side in (0, 1)]
        write_parquet(path, pa.table(columns, ["name", "player"]))

    def kept(self, logged: str) -> str:
        """The name after aliases, before pseudonyms."""
        return self._kept.get(name := one_label(logged), name)

    def kept_in_any_case(self, typed: str) -> set[str]:
        folded = one_label(typed).casefold()
        return {self.kept(typed), *(name for other, name in self._kept.items() if other.casefold() == folded)}

    def of(self, logged: str) -> str:
        stored = self._stored and self._stored.get(self._masked(one_label(logged)))
        return stored or self._masked(self.kept(logged))

    def _masked(self, name: str) -> str:
        return pseudonym(name, self._secret) if self._secret else name

    def apply(self, rows: pa.Table) -> pa.Table:
        """Chat or events with the speakers, recipients and participants renamed."""
        if not (self._kept or self._secret):
            return rows
        renamed = partial(map_distinct, change=self.of)
        if "speaker" in rows.column_names:
            return with_columns(rows, speaker=renamed(rows["speaker"]), recipient=renamed(rows["recipient"]))
        by = map_distinct(rows["by"], lambda by: by if by == CONSOLE else self.of(by))
        return with_columns(rows, participants=with_items(rows["participants"], renamed), by=by)
