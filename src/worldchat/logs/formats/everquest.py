"""EverQuest client logs, `eqlog_Mira_green.txt`: who "You" is, and who of the slain were players."""

import datetime
import re

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.config.patterns import FormatFile
from worldchat.logs.cells import map_distinct, with_columns
from worldchat.logs.formats.engine import LineReader, split_lines
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.formats.matching import JOINT, derive, having, lacking
from worldchat.logs.log_file import LogFile

_FILE_NAME = re.compile(r"eqlog_(?:\d+_)?([a-z]+)(?:_(?:\d+_)?([a-z][a-z0-9]*))?", re.IGNORECASE)
_OPENS_TEXT = r", +'|'\[queued| -> \w+: "
_SECOND_STAMP = r"\[[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d \d{4}\] "
_SAME_DEATH = datetime.timedelta(seconds=2)
_FIGHTER = re.compile(r"([A-Z][a-z]+)([`']s (?:pet|warder|ward|familiar))?")


class _Reader(LineReader):
    def __init__(self, game: FormatFile, log: LogFile) -> None:
        super().__init__(game, log)
        self._owner = named[1].capitalize() if (named := _FILE_NAME.search(log.name)) else "You"
        self._last_slain: dict[str, datetime.datetime] = {}
        if not named:
            log.warn(
                f"{log.path}: its name is not like eqlog_Name_server.txt, so its owner is called You. "
                "Rename the file, or name the owner in `input.aliases`."
            )

    def entries(self, rows: pa.Table) -> pa.Table:
        return split_lines(rows, _SECOND_STAMP, _split)

    def found(self, rows: pa.Table) -> tuple[pa.Table, pa.Table]:
        said, slain = super().found(rows)
        said = with_columns(
            said,
            speaker=map_distinct(said["speaker"], self._name),
            channel=pc.utf8_lower(said["channel"]),
            recipient=map_distinct(pc.ascii_capitalize(said["recipient"]), self._name),
        )
        # Monsters speak too, but only aloud.
        players = lacking(said, "^say$", "channel")["speaker"].unique()
        self.log.players.update([self._owner, *players.to_pylist()])
        return said, derive(slain, self._fates, "type", "name", "players")

    def _name(self, shown: str) -> str:
        """An article has a capital only at the start of a line."""
        return self._owner if shown.lower() == "you" else re.sub(r"^A(?=n? )", "a", shown)

    def _fates(self, time: datetime.datetime, fallen: str, slayer: str) -> list[tuple]:
        """A player's or a pet's victim is a `kill`, and a player who is slain a `death`."""
        players, victim, killer = self.log.players, self._name(fallen), self._name(slayer)
        fighter, person = _FIGHTER.fullmatch(killer), _FIGHTER.fullmatch(victim)
        if killer and time:
            self._last_slain[victim] = time
        elif time and time - self._last_slain.get(victim, time.min) <= _SAME_DEATH:
            return []
        if fighter and fighter[1] in players and victim in players and victim != fighter[1]:
            return [("death", "player", victim), ("kill", None, fighter[1] + JOINT + victim)]
        if fighter and (fighter[1] in players or victim not in players):
            return [("kill", victim, fighter[1])]
        if person and not person[2]:
            return [("death", killer, victim)]
        return [] if person or killer else [("kill", victim, "")]

    def suspect(self, unread: pa.Table) -> pa.Table:
        """Nearly every line names a player. Those that quote one, and are no pet's, are worth a look."""
        return super().suspect(having(unread, self.game.expressions["quoting"]))


def _split(line: str) -> list[str]:
    """A message may quote the log, so it goes on unless a quote closes it and the same day's stamp follows."""
    first, *parts = re.split(f"(?<=.)(?={_SECOND_STAMP})", line)
    entries = [first]
    for part in parts:
        closed = entries[-1].endswith("'") and part[:11] == line[:11]
        is_whole = not part.endswith("'") or re.search(_OPENS_TEXT, part)
        if not re.search(_OPENS_TEXT, entries[-1]) or (closed and is_whole):
            entries.append(part)
        else:
            entries[-1] += part
    return entries


def _settle(logs: list[LogFile]) -> None:
    """A server is a world."""
    for log in logs:
        if (named := _FILE_NAME.search(log.name)) and named[2]:
            log.settled.columns["world"] = named[2].lower()


FORMAT = line_format(game_file("everquest"), _Reader, settle=_settle)
