"""Plays a script as one conversation."""

from collections.abc import Sequence

from worldchat.simulation.geography import Place
from worldchat.simulation.phrases import Exchange, Script, expand, lands, scripts, word_lists
from worldchat.simulation.population import Player
from worldchat.simulation.record import Conversation, Line
from worldchat.simulation.session import Session

SAY = "say"
TELL = "tell"
_REMARK_RATE = 0.3
_NAMING_RATE = 0.1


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
        self.conversation = Conversation(script.activity, session.day)
        self._opener = lead
        self._played: list[Exchange] = []
        session.record.conversations.append(self.conversation)

    def play(self, beat: str, times: int | None = None) -> None:
        random, chosen = self.session.random, self.script.beats[beat]
        if times is None:
            # A crowd has more to say.
            times = random.randint(*chosen.times) + (len(self.others) // 3 if chosen.times[1] > 1 else 0)
        for exchange in random.sample(chosen.exchanges, min(times, len(chosen.exchanges))):
            self.speak(exchange)

    def remark(self, rate: float = _REMARK_RATE) -> None:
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
        text = expand(pattern, lambda slot: self._fill(slot, speaker, parts), random)
        answers_another = reply_to and reply_to.speaker is not speaker and self.channel != TELL
        if reply_to and answers_another and "{" not in pattern and random.random() < _NAMING_RATE:
            text = f"{reply_to.speaker.name}{random.choice(',:')} {text}"
        recipient = None
        if self.channel == TELL:
            recipient = self.others[0] if speaker is self.lead else self.lead
        place = session.geography.near(session.place_of(speaker, self.time), random)
        role = self.script.roles[speaker is not self._opener]
        line = Line(
            self.time, place, speaker, self.channel, recipient, speaker.types(text, random), role, reply_to
        )
        self.conversation.lines.append(line)

    def _land(self, player: Player) -> dict:
        return lands()[self.session.geography.terrain[self.session.place_of(player, self.time)]]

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
            self.topic[slot] = random.choice(word_lists()[slot])
        return self.topic[slot]


def converse(
    session: Session,
    name: str,
    channel: str,
    start: int,
    place: Place | None = None,
    cast: Sequence[Player] = (),
) -> None:
    """Plays a script from start to end. Those in `cast` are already where they should be."""
    script, random = scripts()[name], session.random
    meets = channel == SAY and not cast
    among = session.free(start) if meets else session.online
    if not among:
        return
    fewest, most = script.cast
    count = 1 if channel == TELL else fewest - 1 + int(random.random() ** 2 * (most - fewest + 1))
    lead = cast[0] if cast else session.lead(script.roles[0], among)
    others = list(cast[1:]) or session.company(lead, count, channel, among)
    if not others:
        return
    if meets:
        session.gather([lead, *others], place or session.somewhere(lead, script.in_town), start)
    scene = Scene(session, script, lead, others, channel, start)
    for number, beat in enumerate(script.beats, 1):
        scene.play(beat)
        if number < len(script.beats):
            scene.remark(_REMARK_RATE * (1.5 if channel == SAY else 0.5))
    if meets:
        session.occupy([lead, *others], scene.time)
