"""A small made-up survival server: a few dozen players, sparse chat, and deaths that show mostly afterwards."""

import random

from support.worlds import SECOND

_SMALL_TALK = [f"word{number}" for number in range(300)]
_ZIPF = [1 / (rank + 3) for rank in range(len(_SMALL_TALK))]


def survival_server(seed, days=40, players=30, deaths_an_hour=0.15):
    """Chat and events as `worlds.encoded` takes them. Some players die often, and some leave when they do."""
    draw = random.Random(seed)
    habits = {
        f"Player{n}": (draw.uniform(1, 14), draw.expovariate(1 / deaths_an_hour)) for n in range(players)
    }
    chat, events = [], []

    def say(time, speaker, *words):
        text = " ".join([*words, *draw.choices(_SMALL_TALK, _ZIPF, k=draw.randint(1, 4))])
        place = {"x": homes[speaker][0] + draw.gauss(0, 3), "y": homes[speaker][1] + draw.gauss(0, 3)}
        chat.append({"time": round(time) * SECOND, "speaker": speaker, "text": text} | place)

    homes = {name: (draw.uniform(-20, 20), draw.uniform(-20, 20)) for name in habits}
    for day in range(days):
        online = draw.sample(sorted(habits), 6)
        for player in online:
            talk, risk = habits[player]
            start = time = day * 86400 + draw.uniform(0, 1800)
            end = start + draw.uniform(3600, 9000)
            while (time := time + draw.expovariate(risk / 3600)) < end:
                place = dict(zip("xy", homes[player], strict=True))
                events.append(
                    {"time": round(time) * SECOND, "type": "death", "participants": [player]} | place
                )
                if draw.random() < 0.3:
                    say(time - draw.uniform(5, 90), player, draw.choice(["help", "creeper"]))
                if draw.random() < 0.6:
                    say(time + draw.uniform(3, 40), player, draw.choice(["nooo", "lava", "my stuff", ""]))
                if draw.random() < 0.5:
                    say(time + draw.uniform(3, 40), draw.choice(online), "rip", draw.choice([player, ""]))
                if draw.random() < 0.3:
                    end = time
            time = start
            while (time := time + draw.expovariate(talk / 3600)) < end:
                say(time, player)
    return sorted(chat, key=lambda row: row["time"]), sorted(events, key=lambda row: row["time"])
