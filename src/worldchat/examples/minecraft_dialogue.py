"""The Minecraft Dialogue Corpus: an architect tells a builder where to put blocks."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from worldchat.examples.corpus import Corpus, Repository, Tables, paths_in

_SAID = re.compile(r"<(Builder|Architect)> ?(.*)", re.DOTALL)
_SETTINGS = """\
split: {test_from: 2018-04-19, gap: 0s}
activities:
  - {name: remove, type: remove}
  - {name: red, type: place, names: [red]}
detection:
  grids: [{span: 30s}, {span: 2min}, {square: 8, span: 30s}, {square: 4, span: 2min}]
forensics:
  spans: [30s]  # the builder causes every event, so this only tells the two roles apart
"""


def convert(source: Path) -> Tables:
    games: dict[str, Path] = {}
    for path in paths_in(source):
        if path.endswith(".json"):
            games.setdefault(Path(path).parent.name, source / path)  # A few are there twice.
    chat: list[tuple] = []
    events: list[tuple] = []
    for game, file in games.items():
        # A game's name begins B12-A7. B12 and A12 are taken to be one volunteer in two roles.
        builder, architect = (f"p{seat[1:]}" for seat in game.split("-")[:2])
        states = json.loads(file.read_bytes())["WorldStates"]
        chat += _messages(states, game, {"Builder": builder, "Architect": architect})
        events += _blocks_moved(states, game, builder)
    return {
        "chat": [("time", "world", "x", "y", "speaker", "channel", "text"), *sorted(chat, key=itemgetter(0))],
        "events": [
            ("time", "world", "type", "name", "participants", "x", "y"),
            *sorted(events, key=itemgetter(0)),
        ],
    }


def _stamp(state: dict[str, Any]) -> str:
    return str(state["Timestamp"]).replace(" ", "T")


def _messages(states: list[dict[str, Any]], game: str, players: dict[str, str]) -> Iterator[tuple]:
    """The architect has no position, so both players' messages carry the builder's."""
    seen, place = 0, ("", "")
    for state in states:
        if position := state.get("BuilderPosition"):
            place = round(position["X"], 2), round(position["Z"], 2)
        history = state.get("ChatHistory") or []
        for said in filter(None, map(_SAID.match, history[seen:])):
            if (text := said[2].strip()) != "Mission has started.":
                yield _stamp(state), game, *place, players[said[1]], said[1].lower(), text
        seen = max(seen, len(history))


def _blocks_moved(states: list[dict[str, Any]], game: str, builder: str) -> Iterator[tuple]:
    before: set[tuple] = set()
    for state in states:
        now = {
            (block["Type"].split("_")[2], *itemgetter(*"XYZ")(block["AbsoluteCoordinates"]))
            for block in state["BlocksInGrid"]
        }
        for kind, blocks in (("remove", before - now), ("place", now - before)):
            for colour, x, _, z in sorted(blocks):
                yield _stamp(state), game, kind, colour, builder, x, z
        before = now


CORPUS = Corpus(
    about="The Minecraft Dialogue Corpus: games of two, in which an architect tells a builder what to build.\n"
    "Both players' messages carry the builder's position. The events are the blocks placed and removed.",
    citation="Anjali Narayan-Chen, Prashant Jayannavar and Julia Hockenmaier. Collaborative Dialogue in "
    "Minecraft. ACL 2019, pages 5405-5415.",
    licence="University of Illinois/NCSA Open Source License",
    licence_file="LICENSE.txt",
    repository=Repository(
        "prashant-jayan21/minecraft-dialogue-models",
        "9becd5cc53d60be4d93b0581aed3ad48db635f47",
        r"LICENSE\.txt|data/logs/(?:\w[^/\\]*/)+postprocessed-observations\.json",
        "86426e7bf080c0b701f09adb245b3415f77bbf80aa82f6bd2c48e3bc8232d9b1",
    ),
    convert=convert,
    settings=_SETTINGS,
)
