"""LLMafia: games of Mafia played in a chat, each with one language model among the players."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from worldchat.examples.corpus import Tables

_LINE = re.compile(r"\[(\d\d:\d\d:\d\d)\] ([\w-]+): (.*)")
_MANAGER = "Game-Manager"
_MASKS = {
    "[url]": re.compile(r"https?://\S+|www\.\S+", re.IGNORECASE),
    "[ip]": re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b"),
    "[email]": re.compile(r"[\w.+-]+@[\w-]+\.[a-z]{2,}", re.IGNORECASE),
}


class _Game:
    def __init__(self, folder: Path, number: int, seats_before: int) -> None:
        self._folder, self._date, self._world = folder, f"2025-01-{number:02}", f"g{number}"
        self.players = {
            player["name"]: player for player in json.loads((folder / "config.json").read_bytes())["players"]
        }
        self._seats = {name: f"p{seat}" for seat, name in enumerate(self.players, seats_before + 1)}

    def _lines(self, room: str) -> Iterator[tuple[str, str, str]]:
        """The game's server wrote some lines several times. They count once."""
        text = (self._folder / f"public_{room}_chat.txt").read_bytes().decode()
        for line in filter(None, map(_LINE.match, dict.fromkeys(text.split("\n")))):
            yield f"{self._date}T{line[1]}", line[2], line[3].strip()

    def _party(self, *names: str) -> str:
        return "|".join(dict.fromkeys(self._seats[name] for name in names))

    def messages(self) -> Iterator[tuple]:
        for phase in ("day", "night"):
            for time, name, text in self._lines(f"{phase}time"):
                if name != _MANAGER and text:
                    for mask, private in _MASKS.items():
                        text = private.sub(mask, text)
                    player = self.players[name]
                    role = "mafia" if player["is_mafia"] else "bystander"
                    yield time, self._world, self._seats[name], phase, text, name, role, int(player["is_llm"])

    def events(self) -> Iterator[tuple]:
        """A vote has its voter and then its target. An elimination has the victim, and then those who voted so."""
        ballots = [
            (time, phase, ballot[1], ballot[2])
            for phase in ("day", "night")
            for time, name, text in self._lines(f"{phase}time")
            if name == _MANAGER and (ballot := re.fullmatch(r"(\w+) voted for (\w+)", text))
        ]
        for time, phase, voter, target in ballots:
            yield time, self._world, "vote", phase, self._party(voter, target)
        now = since = ""
        for time, _, text in self._lines("manager"):
            if began := re.match(r"Now it's (Day|Night)time", text):
                now, since = began[1].lower(), time
            elif out := re.fullmatch(r"(\w+) was voted out\. Their role was (\w+)", text):
                cast = (ballot[2:] for ballot in ballots if since <= ballot[0] <= time and ballot[1] == now)
                party = self._party(out[1], *(voter for voter, target in cast if target == out[1]))
                yield time, self._world, "lynch" if now == "day" else "kill", out[2], party


def convert(source: Path) -> Tables:
    chat: list[tuple] = []
    events: list[tuple] = []
    seats = 0
    for number, folder in enumerate(sorted((source / "games").iterdir()), 1):
        game = _Game(folder, number, seats)
        chat += game.messages()
        events += game.events()
        seats += len(game.players)
    header = ("time", "world", "speaker", "channel", "text", "character", "role", "llm")
    return {
        "chat": [header, *sorted(chat, key=itemgetter(0))],
        "events": [("time", "world", "type", "name", "participants"), *sorted(events, key=itemgetter(0))],
    }
