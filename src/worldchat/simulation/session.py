"""One busy stretch of a day: who is online, and where each of them is."""

from collections.abc import Sequence
from random import Random

from worldchat.simulation.geography import TOWN, Geography, Place
from worldchat.simulation.population import Player
from worldchat.simulation.record import Record

_SPECIALIST_TAKES_THE_PART = 0.7
_LONERS = 0.08


class Session:
    def __init__(
        self, day: int, online: list[Player], geography: Geography, record: Record, random: Random
    ) -> None:
        self.day = day
        self.online = online
        self.geography = geography
        self.record = record
        self.random = random
        self._moves: dict[Player, list[tuple[int, Place]]] = {}
        self._busy_until: dict[Player, int] = {}
        self._camps: list[Place] = []

    def place_of(self, player: Player, time: int) -> Place:
        """Where they were last gathered. Until then most idle in a few camps, in each other's sight."""
        moves = self._moves.setdefault(player, [])
        for since, place in reversed(moves):
            if since <= time:
                return place
        if not self._camps or self.random.random() < _LONERS:
            self._camps.append(self.somewhere(player, in_town=0.12))
            moves.insert(0, (0, self._camps[-1]))
        else:
            moves.insert(0, (0, self.random.choice(self._camps)))
        return moves[0][1]

    def somewhere(self, player: Player, in_town: float) -> Place:
        random, geography = self.random, self.geography
        country = player.haunt if random.random() < 0.5 else random.choice(geography.countries)
        return random.choice(geography.squares[TOWN if random.random() < in_town else country])

    def gather(self, players: Sequence[Player], place: Place, time: int) -> None:
        for player in players:
            self._moves.setdefault(player, []).append((time, place))

    def occupy(self, players: Sequence[Player], until: int) -> None:
        """Keeps them from being gathered elsewhere. They may still talk over a distance."""
        self._busy_until |= dict.fromkeys(players, until)

    def free(self, time: int) -> list[Player]:
        return [player for player in self.online if self._busy_until.get(player, 0) < time]

    def lead(self, role: str, among: Sequence[Player]) -> Player:
        """Who takes a leading role. Nobody but the planted specialists favours one."""
        specialists = [player for player in among if player.planted == role]
        taken = specialists and self.random.random() < _SPECIALIST_TAKES_THE_PART
        return self.random.choice(specialists if taken else among)

    def company(self, lead: Player, count: int, channel: str, among: Sequence[Player]) -> list[Player]:
        """Up to `count` others who can read the channel, friends before strangers more often than not."""
        others = [player for player in among if player is not lead]
        if channel == "guild":
            others = [player for player in others if player.guild == lead.guild]
        if channel == "friends":
            others = [player for player in others if player.circle == lead.circle]
        others.sort(key=lambda player: self.random.random() - 0.4 * (player.circle == lead.circle))
        return others[:count]
