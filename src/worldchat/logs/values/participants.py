"""Lists of players in one cell: `Ann|Bo`, `Ann, Bo`, `Ann;Bo`, or as a program prints them."""

import ast
import contextlib
import csv
import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import (
    Column,
    as_text,
    flags,
    is_list,
    map_rows,
    null_as_empty,
    whole_characters,
    with_items,
)
from worldchat.logs.identities import Roster

# The first that a cell holds separates its names, which may hold the later ones.
_SEPARATORS = ("|", "\n", ";", ",", "，、；")
_ANY = f"[{''.join(_SEPARATORS)}]"
_PRINTED = r"""^\s*(\[\s*(["'].*["'])?\s*\]|\(["'].*["'],?\)|\{[^{}|]*\}|\[[^\[\]|]*,[^\[\]|]*\])\s*$"""


def learn_names(names: pa.Array, players: Roster) -> None:
    """Notes those with a separator in them, such as `Doe, Jo`, so that lists keep them whole."""
    distinct = pc.utf8_trim_whitespace(names.unique())
    players.update(distinct.filter(pc.match_substring_regex(distinct, f"{_ANY}|{_PRINTED}")).to_pylist())


def read_participants(column: Column, players: Roster, several: bool) -> pa.Array:
    """Without `several` the column's header speaks of one player, so only `|` separates."""
    if is_list(column):
        return with_items(column, as_text)
    cells = null_as_empty(as_text(column))
    separators = _SEPARATORS if several else _SEPARATORS[:1]
    joined = _joined(cells, separators)
    names = pc.split_pattern(joined, "\0").flatten().unique()
    learn_names(names, players)
    # The file is read again if one of them turns out to be part of a speaker's name.
    players.ask(" ".join(names.drop_null().to_pylist()))
    if players.names:
        joined = _joined(cells, separators, players)
    return pc.split_pattern(joined, "\0")


def _joined(cells: pa.Array, separators: tuple[str, ...], players: Roster | None = None) -> pa.Array:
    """The cells with a zero byte between their names."""
    joined = cells
    for separator in reversed(separators):
        if (has := pc.match_substring_regex(cells, f"[{separator}]")).true_count:
            joined = pc.if_else(has, pc.replace_substring_regex(cells, f"[{separator}]", "\0"), joined)
    if players is not None:
        suspect = flags(pc.match_substring_regex(cells, _ANY))
        split = map_rows(cells, suspect, lambda cell: _around_names(cell, separators, players))
        joined = pc.if_else(pa.array(suspect), split, joined)
    printed = flags(pc.match_substring_regex(cells, _PRINTED))
    if players is not None:
        printed &= ~flags(pc.is_in(cells, pa.array(list(players.names))))
    return pc.if_else(pa.array(printed), map_rows(cells, printed, _printed_list), joined)


def _around_names(cell: str, separators: tuple[str, ...], players: Roster) -> str:
    inside: set[int] = set()
    for start, end, _ in players.find(cell):
        if re.fullmatch(f"{_ANY}*", cell[:start].rstrip(" ")[-1:] + cell[end:].lstrip(" ")[:1]):
            inside.update(range(start, end))
    for separator in separators:
        if cuts := {mark.start() for mark in re.finditer(f"[{separator}]", cell)} - inside:
            return "".join("\0" if place in cuts else letter for place, letter in enumerate(cell))
    return cell


def _printed_list(text: str) -> str:
    """Python's and JSON's lists, NumPy's arrays, or PostgreSQL's `{Ann,"Doe, Jo"}`."""
    text = text.strip()
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        # A set has no order, but the braces of a database keep theirs.
        return whole_characters("\0".join(ast.literal_eval(f"[{text[1:-1]}]".replace("' '", "', '"))))
    if text.startswith("{") or "," in text:
        line = " ".join(text[1:-1].splitlines())[: csv.field_size_limit()]
        names = next(csv.reader([line], skipinitialspace=True, escapechar="\\"), [])
        return "\0".join(name for name in names if name not in ("NULL", "null"))
    return text
