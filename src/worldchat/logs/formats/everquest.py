"""EverQuest client logs, `eqlog_Mira_green.txt`: who "You" is, and who of the slain were players."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from worldchat.logs.cells import map_distinct
from worldchat.logs.formats import matching
from worldchat.logs.formats.engine import LineReader
from worldchat.logs.formats.format_files import game_file, line_format
from worldchat.logs.formats.matching import JOINT
from worldchat.logs.log_file import LogFile
from worldchat.times import MICROSECONDS

_FILE_NAME = re.compile(r"eqlog_(?:\d+_)?([a-z]+)(?:_(?:\d+_)?([a-z][a-z0-9]*))?", re.IGNORECASE)
_OPENS_TEXT = r", +'|'\[queued| -> \w+: "
_SECOND_STAMP = r"\[[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d \d{4}\] "
_SAME_DEATH = 2 * MICROSECONDS
_FIGHTER = re.compile(r"([A-Z][a-z]+)([`']s (?:pet|warder|ward|familiar))?")


class _Reader(LineReader):
    def entries(self, rows: pa.Table) -> pa.Table:
        crowded = pc.count_substring(rows["body"], "[").to_numpy() > 1
        crowded[crowded] = matching.fits(rows["body"].filter(crowded), f".{_SECOND_STAMP}")
        return matching.split_lines(rows, crowded, _split)

    def found(self, rows: pa.Table) -> pa.Table:
        named = _FILE_NAME.search(self.log.name)
        owner = named[1].capitalize() if named else "You"
        if not named:
            self.log.warn(
                f"{self.log.path}: its name is not like eqlog_Name_server.txt, so its owner is called You. "
                "Rename the file, or name the owner in `input.aliases`."
            )
        found = super().found(rows)
        said, slain = matching.given(found, "speaker"), matching.given(found, "type")
        said = matching.with_columns(
            said,
            speaker=pc.if_else(pc.equal(said["speaker"], "You"), owner, said["speaker"]),
            channel=pc.utf8_lower(said["channel"]),
            recipient=map_distinct(
                pc.ascii_capitalize(said["recipient"]), lambda to: owner if to == "You" else to
            ),
        )
        # Monsters speak too, but only aloud.
        speakers = said.filter(pc.field("channel") != "say")["speaker"]
        self.log.players.update([owner, *speakers.unique().to_pylist()])
        columns = {"row": "int64", "type": "string", "name": "string", "players": "string"}
        fates = pa.Table.from_struct_array(pa.array(self._fates(slain, owner), pa.struct(columns)))
        events = {name: fates[name] for name in ("type", "name", "players")}
        return matching.stack([said, matching.with_columns(slain.take(fates["row"]), **events)])

    def _fates(self, slain: pa.Table, owner: str) -> Iterator[tuple[int, str, str | None, str]]:
        """A player's or a pet's victim is a `kill`, and a player who is slain a `death`."""
        players, last_slain = self.log.players, {}
        columns = (
            slain["time"].cast(pa.int64()).fill_null(0),
            slain["fallen"],
            slain["slayer"].fill_null(""),
        )
        for row, (time, *names) in enumerate(zip(*(column.to_pylist() for column in columns), strict=True)):
            victim, killer = (owner if name.lower() == "you" else name for name in names)
            fighter, fallen = _FIGHTER.fullmatch(killer), _FIGHTER.fullmatch(victim)
            if killer:
                last_slain[_monster(victim)] = time
            elif time - last_slain.get(_monster(victim), 0) <= _SAME_DEATH:
                continue
            if fighter and fighter[1] in players and victim in players and victim != fighter[1]:
                yield from [
                    (row, "death", "player", victim),
                    (row, "kill", None, fighter[1] + JOINT + victim),
                ]
            elif fighter and (fighter[1] in players or victim not in players):
                yield row, "kill", _monster(victim), fighter[1]
            elif fallen and not fallen[2]:
                yield row, "death", _monster(killer), victim
            elif not fallen and not killer:
                yield row, "kill", _monster(victim), ""

    def suspect(self, unread: pa.Table) -> pa.Table:
        """Nearly every line names a player. Those that quote one, and are no pet's, are worth a look."""
        return super().suspect(matching.having(unread, self.game.expressions["quoting"]))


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


def _monster(name: str) -> str:
    """An article has a capital only at the start of a line."""
    return name[0].lower() + name[1:] if name.startswith(("A ", "An ")) else name


def _settle(logs: list[LogFile]) -> None:
    """A server is a world."""
    for log in logs:
        if (named := _FILE_NAME.search(log.name)) and named[2]:
            log.settled.columns["world"] = named[2].lower()


FORMAT = line_format(game_file("everquest"), _Reader, settle=_settle)
