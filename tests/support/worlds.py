"""Small random worlds as plain lists, and the same as the arrays that the product works on."""

import random
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from worldchat.corpus.encoding import encode_events, encode_messages, tokenise
from worldchat.logs.schema import CHAT, EVENTS

SECOND = 1_000_000
TEXTS = ["pull", "PULL!", "heal", "don't", "dont", "wts", "axe", "lol", "...", ":)", "é", "ok,go"]


def random_world(seed, messages=400, events=60, seconds=3000):
    """Several worlds, negative and fractional places, missing places, equal times and wordless messages."""
    draw = random.Random(seed)
    worlds, players = ["a", "b", None][: 1 + seed % 3], [f"p{i}" for i in range(6)]

    def somewhere():
        place = (None, None) if draw.random() < 0.1 else (draw.randint(-12, 12) / 2, draw.uniform(-3, 3))
        time = (draw.randrange(seconds // 5) * 5 - 500) * SECOND
        return {"time": time, "world": draw.choice(worlds), "x": place[0], "y": place[1]}

    def text():
        return " ".join(draw.choice([*TEXTS, f"rare{draw.randrange(99)}"]) for _ in range(draw.randint(1, 4)))

    chat = [somewhere() | {"speaker": draw.choice(players), "text": text()} for _ in range(messages)]
    happened = [
        somewhere()
        | {"type": draw.choice(["kill", "kill", "craft"]), "name": draw.choice(["wyrm", "rat"])}
        | {"participants": draw.choices([*players, "mute"], k=draw.randint(0, 4))}
        for _ in range(events)
    ]
    happened[0]["world"] = "silent"
    return sorted(chat, key=lambda row: row["time"]), sorted(happened, key=lambda row: row["time"])


def encoded(chat, events=(), tokeniser="words"):
    table = pa.Table.from_pylist(chat, CHAT)
    messages = replace(encode_messages(table), words={tokeniser: tokenise(table["text"], tokeniser)})
    return messages, encode_events(pa.Table.from_pylist(list(events), EVENTS), messages)


def write_logs(folder):
    for rows, name in zip(random_world(0), ["chat {1}.csv", "events.csv"], strict=True):
        table = pd.DataFrame(rows)
        table["time"] = pd.to_datetime(table.time + 16 * 10**14, unit="us")
        if "participants" in table:
            table["participants"] = table.participants.str.join("|")
        table.to_csv(folder / name, index=False)
