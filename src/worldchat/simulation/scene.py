"""Plays a script as one conversation among those online, and writes it down with the truth behind each line."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from worldchat.simulation import setting
from worldchat.simulation.setting import LANDS, SCRIPTS, Exchange, Geography, Place, Player, Script

_SPECIALIST_TAKES_THE_PART = 0.7
_LONERS = 0.08
SAY = "say"
TELL = "tell"
_REMARK_RATE = 0.3
_NAMING_RATE = 0.1
_HUNT = SCRIPTS["hunt"]
_OTHER_TALK = _HUNT["other_talk"]


@dataclass(eq=False)
class Kill:
    time: int
    """Seconds since the Unix epoch, as are all times here."""
    monster: str
    party: list[Player]


@dataclass(eq=False, slots=True)
class Line:
    time: int
    place: Place
    speaker: Player
    channel: str
    recipient: Player | None
    text: str
    role: str
    reply_to: "Line | None"


@dataclass(eq=False)
class Conversation:
    activity: str
    day: int
    lines: list[Line] = field(default_factory=list)
    kill: Kill | None = None
    """The event whose story it is."""


@dataclass
class Session:
    """One busy stretch of a day: who is online, and where each of them is."""

    day: int
    online: list[Player]
    geography: Geography
    random: Random
    conversations: list[Conversation] = field(default_factory=list)
    kills: list[Kill] = field(default_factory=list)
    _moves: dict[Player, list[tuple[int, Place]]] = field(default_factory=dict)
    _busy_until: dict[Player, int] = field(default_factory=dict)
    _camps: list[Place] = field(default_factory=list)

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
        return random.choice(geography.squares[setting.TOWN if random.random() < in_town else country])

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


class Scene:
    def __init__(
        self, session: Session, script: Script, lead: Player, others: list[Player], channel: str, start: int
    ) -> None:
        self.session = session
        self.script = script
        self.lead = lead
        self.others = others
        self.channel = channel
        self.time = start
        self.pause = session.random.uniform(7, 20)
        """The usual number of seconds between two lines."""
        self.topic = {"guild": lead.guild}
        """The slots that keep one value throughout."""
        self.conversation = Conversation(script["activity"], session.day)
        self._opener = lead
        self._played: list[Exchange] = []
        session.conversations.append(self.conversation)

    def play(self, beat: str, times: int | None = None) -> None:
        random, chosen = self.session.random, self.script["beats"][beat]
        if times is None:
            fewest, most = chosen.get("times", (1, 1))
            # A crowd has more to say.
            times = random.randint(fewest, most) + (len(self.others) // 3 if most > 1 else 0)
        for exchange in random.sample(chosen["lines"], min(times, len(chosen["lines"]))):
            self.speak(exchange)

    def remark(self, rate: float) -> None:
        """Now and then someone mentions the country around them."""
        random = self.session.random
        if random.random() < rate:
            first, *rest = random.sample([self.lead, *self.others], min(2, len(self.others) + 1))
            exchange = random.choice(self._land(first)["talk"])
            if exchange not in self._played:
                self._played.append(exchange)
                parts = {"A": first, "B": rest[0] if rest else first}
                self.speak(exchange if self.channel == SAY and rest else exchange[:1], parts)

    def speak(
        self, exchange: Exchange, parts: dict[str, Player] | None = None, reply_to: Line | None = None
    ) -> None:
        random, lines = self.session.random, self.conversation.lines
        if parts is None:
            others = self.others or [self.lead]
            chosen = random.sample(others, min(2, len(others)))
            parts = {"A": self.lead, "B": chosen[0], "C": chosen[-1]}
        for part, pattern in exchange:
            if part != "A" and parts[part] is self.lead and not self.others:
                return
            self._say(parts[part], pattern, parts, reply_to or (lines[-1] if lines else None))
            reply_to = None

    def _say(self, speaker: Player, pattern: str, parts: dict[str, Player], reply_to: Line | None) -> None:
        session, random = self.session, self.session.random
        self.time += 1 + round(self.pause * random.lognormvariate(-0.3, 0.75))
        text = setting.expand(pattern, lambda slot: self._fill(slot, speaker, parts), random)
        answers_another = reply_to and reply_to.speaker is not speaker and self.channel != TELL
        if reply_to and answers_another and "{" not in pattern and random.random() < _NAMING_RATE:
            text = f"{reply_to.speaker.name}{random.choice(',:')} {text}"
        recipient = None
        if self.channel == TELL:
            recipient = self.others[0] if speaker is self.lead else self.lead
        place = session.geography.near(session.place_of(speaker, self.time), random)
        role = self.script["roles"][speaker is not self._opener]
        line = Line(
            self.time, place, speaker, self.channel, recipient, speaker.types(text, random), role, reply_to
        )
        self.conversation.lines.append(line)

    def _land(self, player: Player) -> dict:
        return LANDS[self.session.geography.terrain[self.session.place_of(player, self.time)]]

    def _fill(self, slot: str, speaker: Player, parts: dict[str, Player]) -> str:
        random = self.session.random
        if slot in parts:
            return parts[slot].name
        if slot in self.topic:
            return self.topic[slot]
        if slot == "n":
            return str(random.randint(2, 9))
        if slot in (land := self._land(speaker)):
            return random.choice(land[slot])
        if slot == "someone":
            self.topic[slot] = random.choice(self.session.online).name
        elif slot in ("price", "offer"):
            price = random.randint(3, 24) * 50
            self.topic |= {"price": str(price), "offer": str(price - random.choice((25, 50, 100)))}
        else:
            self.topic[slot] = random.choice(setting.WORDS[slot])
        return self.topic[slot]


def draw(weights: dict[str, float], random: Random) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def converse(
    session: Session,
    name: str,
    channel: str,
    start: int,
    place: Place | None = None,
    cast: Sequence[Player] = (),
) -> None:
    """Plays a script from start to end. Those in `cast` are already where they should be."""
    script, random = SCRIPTS[name], session.random
    meets = channel == SAY and not cast
    among = session.free(start) if meets else session.online
    if not among:
        return
    fewest, most = script["cast"]
    count = 1 if channel == TELL else fewest - 1 + int(random.random() ** 2 * (most - fewest + 1))
    lead = cast[0] if cast else session.lead(script["roles"][0], among)
    others = list(cast[1:]) or session.company(lead, count, channel, among)
    if not others:
        return
    if meets:
        session.gather([lead, *others], place or session.somewhere(lead, script["in_town"]), start)
    scene = Scene(session, script, lead, others, channel, start)
    for number, beat in enumerate(script["beats"], 1):
        scene.play(beat)
        if number < len(script["beats"]):
            scene.remark(_REMARK_RATE * (1.5 if channel == SAY else 0.5))
    if meets:
        session.occupy([lead, *others], scene.time)


def hunt(session: Session, start: int) -> None:
    """Called, gathered and fought, with the talk around it that is not about it."""
    random, free = session.random, session.free(start)
    if len(free) < 3:
        return
    size, ending = int(draw(_HUNT["parties"], random)), draw(_HUNT["endings"], random)
    channel = random.choice(("everyone", "everyone", "guild") if size < 6 else ("everyone",))
    caller = session.lead("leader", free)
    others = session.company(caller, size, channel, free)
    stays_away = ending != "unannounced" and bool(others) and random.random() < _HUNT["caller_stays_away"]
    party = others if stays_away else [caller, *others[: size - 1]]
    lair = session.somewhere(caller, in_town=0)
    land = LANDS[session.geography.terrain[lair]]
    monster = random.choice(land["giant" if size + random.randint(-2, 2) > 5 else "monster"])

    if ending == "unannounced":
        arrival, end = start, _hunt_unannounced(session, party, lair, monster, start)
    else:
        scene = Scene(session, _HUNT, caller, [p for p in party if p is not caller], channel, start)
        scene.topic |= {"prey": monster, "lair": random.choice(land["spot"])}
        scene.topic |= {"town": session.geography.nearest_town(lair)}
        _call(scene, stays_away)
        arrival = scene.time = scene.time + min(20 + round(random.expovariate(1 / 130)), 720)
        session.gather(party, lair, arrival)
        _fight(scene, party, ending)
        end = scene.time
    session.occupy([caller, *party], end)

    if random.random() < _HUNT["bystanders"]:
        converse(session, random.choice(_OTHER_TALK), SAY, random.randint(start, end), place=lair)
    outsiders = [player for player in session.online if player not in party and player is not caller]
    if len(party) > 1 and ending != "unannounced" and random.random() < _HUNT["idle_talk"]:
        converse(session, "small_talk", SAY, random.randint(arrival, end), cast=random.sample(party, 2))
    for member in party[::4]:
        if outsiders and random.random() < _HUNT["side_talk"]:
            cast = random.sample([member, random.choice(outsiders)], 2)
            channel = "guild" if cast[0].guild == cast[1].guild else TELL
            converse(
                session, random.choice(_OTHER_TALK), channel, random.randint(arrival - 60, end), cast=cast
            )


def _call(scene: Scene, stays_away: bool) -> None:
    random = scene.session.random
    scene.play("tip" if stays_away else "call")
    call = scene.conversation.lines[0]
    for member in scene.others:
        if random.random() < 0.7 - 0.03 * len(scene.others):
            answer = random.choice(scene.script["beats"]["join"]["lines"])
            scene.speak(answer, {"A": scene.lead, "B": member}, reply_to=call)
    scene.play("farewell" if stays_away else "travel")


def _fight(scene: Scene, party: list[Player], ending: str) -> None:
    random = scene.session.random
    scene.lead, *scene.others = party
    scene.channel = SAY
    scene.remark(0.4)
    if ending == "called_off":
        scene.play("plan", 1)
        scene.play("called_off")
        return
    # Hands are busy in a fight, so a large party types little more than a small one.
    scene.play("plan", random.randint(0, 1 + len(party) // 6))
    scene.pause /= 1.5
    scene.play("fight", random.randint(1, 2 + len(party) // 6))
    scene.time += random.randint(1, 25)
    if ending == "kill":
        scene.conversation.kill = Kill(scene.time, scene.topic["prey"], party)
        scene.session.kills.append(scene.conversation.kill)
    scene.play(ending, random.randint(1, 2))


def _hunt_unannounced(session: Session, party: list[Player], lair: Place, monster: str, start: int) -> int:
    """A party that knows its business talks of other things, or not at all. Returns when it is done."""
    random = session.random
    session.gather(party, lair, start)
    if len(party) > 1 and random.random() < 0.85:
        converse(session, random.choice(_OTHER_TALK), SAY, start, cast=party[: random.randint(2, 4)])
    kill = Kill(start + random.randint(30, 120), monster, party)
    session.kills.append(kill)
    return kill.time + 60
