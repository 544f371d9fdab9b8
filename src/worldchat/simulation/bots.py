"""Bots: a few fixed lines, by the clock, at any hour."""

from random import Random

from worldchat.simulation.geography import Place
from worldchat.simulation.phrases import word_lists
from worldchat.simulation.population import Player
from worldchat.simulation.record import Conversation, Line

_TRADES = (
    ("gold_advert", "trading", "seller", 60),
    ("guild_advert", "social structures", "organizer", 90),
    ("forge_advert", "crafting", "craftsman", 45),
)


def advertise(bot: Player, number: int, place: Place, day: int, start: int, random: Random) -> Conversation:
    adverts, activity, role, period = _TRADES[number % len(_TRADES)]
    conversation = Conversation(activity, day)
    lines = conversation.lines
    for repeat in range(random.randint(4, 9)):
        text = word_lists()[adverts][repeat % len(word_lists()[adverts])]
        time = start + repeat * period
        lines.append(Line(time, place, bot, "everyone", None, text, role, lines[-1] if lines else None))
    return conversation
