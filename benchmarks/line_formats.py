"""Times the reader of each line format on a made-up log, on one core.

    python benchmarks/line_formats.py [--lines 1000000] [FORMAT...]

`parse` runs from the file's bytes to clean rows. `ingest` is all of it: dates, ids, order and checks.
Speeds are lines a CPU second. The memory is that of parsing, in a process of its own.
"""

import argparse
import datetime
import json
import multiprocessing
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

WORDS = [
    "meet",
    "at",
    "the",
    "ford",
    "pull",
    "now",
    "need",
    "a",
    "healer",
    "anyone",
    "selling",
    "rope",
    "lol",
]
NAMES = [
    f"{start}{end}" for start in ("Mir", "Quil", "Bran", "Tor", "Ysol") for end in ("a", "len", "wick", "de")
]
PLAYER = '"{0}<3><[U:1:{1}]><Red>"'
A, B = PLAYER.format("{a}", "{i}"), PLAYER.format("{b}", "{j}")
PLACE = '(attacker_position "{x} {y} 3") (victim_position "{y} {x} 3")'
# Each format's file name, stamp, and kinds of line with their shares.
LOGS = {
    "blademistress": (
        "chat.log",
        "%m/%d/%y %H:%M:%S ",
        {
            "{i} {j} {a} says {text}": 6,
            "{i} {j} {a} tells everyone {text}": 3,
            "{i} {j} {a} tells {b} {text}": 1,
        },
    ),
    "source": (
        "L1005000.log",
        "L %m/%d/%Y - %H:%M:%S: ",
        {
            A + ' say "{text}"': 2,
            f'{A} killed {B} with "scattergun" {PLACE}': 1,
            f'{A} triggered "kill assist" against {B} {PLACE}': 0.5,
            f'{A} triggered "damage" against {B} (damage "{{i}}") (weapon "scattergun")': 4.5,
            A + ' picked up item "medkit_small"': 2,
        },
    ),
    "minecraft": (
        "2020-04-12-1.log",
        "[%H:%M:%S] ",
        {
            "[Server thread/INFO]: <{a}> {text}": 6,
            "[Server thread/INFO]: {a} was slain by Zombie": 0.5,
            "[Server thread/INFO]: {a}[/192.0.2.1:5000] logged in with entity id {i} at ({x}, 64, {y})": 0.3,
            "[Server thread/INFO]: {a} lost connection: Disconnected": 0.3,
            "[Server thread/INFO]: {a} issued server command: /home {b}": 1,
            "[Server thread/WARN]: {a} moved too quickly! {x},0.0,{y}": 1.9,
        },
    ),
    "everquest": (
        "eqlog_Mira_green.txt",
        "[%a %b %d %H:%M:%S %Y] ",
        {
            "{a} tells the guild, '{text}'": 3,
            "a gnoll has been slain by {a}!": 0.2,
            "{a} slashes a gnoll for {i} points of damage.": 6.8,
        },
    ),
    "ss13": (
        "game.log",
        "[%Y-%m-%d %H:%M:%S.250] ",
        {
            'GAME-SAY: {a}/({a} Lee) (mob_{i}) "{text}" (Bar (1{i},1{j},2))': 3,
            "GAME-EMOTE: *no key*/(monkey ({i})) scratches. (Genetics (1{i},1{j},2))": 3,
            "ATTACK: {a}/({a} Lee) attacked {b}/({b} Ray) with toolbox (NEWHP: {i})  (Bar (1{i},1{j},2))": 1.5,
            "GAME: {a}/({a} Lee) opened an airlock (Bar (1{i},1{j},2))": 1.5,
            "GAME-ACCESS: Login: {a}/({a} Lee) from 192.0.2.1-{i} || BYOND v515": 1,
        },
    ),
    "patterns": ("irc.log", "%Y-%m-%d %H:%M:%S ", {"<{a}> {text}": 9, "*** {a} has joined": 1}),
    "discord": ("raids.json", "%Y-%m-%dT%H:%M:%S+02:00", {"{text}": 1}),
}
PATTERNS = [{"regex": r"^(?P<time>\S+ \S+) <(?P<speaker>[^>]+)> (?P<text>.*)"}]


def discord_message(number: int, stamp: str, text: str, speaker: str) -> str:
    author = {
        "id": str(NAMES.index(speaker)),
        "name": speaker,
        "discriminator": "0000",
        "nickname": speaker,
        "isBot": False,
    }
    message = {"id": str(number), "type": "Default", "timestamp": stamp, "isPinned": False, "content": text}
    return json.dumps(message | {"author": author, "attachments": [], "embeds": [], "mentions": []}, indent=2)


def write_log(path: Path, name: str, lines: int) -> int:
    _, spelling, kinds = LOGS[name]
    chance, start, written = random.Random(0), datetime.datetime(2020, 4, 12), 0
    bodies = []
    for kind in chance.choices(list(kinds), list(kinds.values()), k=5000):
        i, j = chance.sample(range(len(NAMES)), 2)
        text = " ".join(chance.choices(WORDS, k=chance.randint(1, 12)))
        x, y = chance.randint(-3000, 3000), chance.randint(-3000, 3000)
        bodies.append(kind.format(a=NAMES[i], b=NAMES[j], i=i + 1, j=j + 1, x=x, y=y, text=text))
    with path.open("w") as file:
        if name == "discord":
            file.write('{"guild": {"name": "Keep"}, "channel": {"name": "raids"}, "messages": [\n')
        for second in range(lines):
            stamp = (start + datetime.timedelta(seconds=second)).strftime(spelling)
            if name == "discord":
                text = "," * bool(second) + discord_message(
                    second, stamp, chance.choice(bodies), chance.choice(NAMES)
                )
            else:
                text = "\n".join(stamp + body for body in chance.choices(bodies, k=4))
            file.write(text + "\n")
            if (written := written + text.count("\n") + 1) >= lines:
                break
        file.write("]}" * (name == "discord"))
    return written


def measure(path: Path, name: str) -> tuple[float, float, float]:
    import pyarrow as pa

    from worldchat.config.inputs import Input
    from worldchat.logs.log_file import LogFile
    from worldchat.logs.normalising import load_logs
    from worldchat.logs.parsing import format_named
    from worldchat.logs.reader import clean

    pa.set_cpu_count(1)
    pa.array([0]).to_numpy()  # Arrow's first call imports pandas.
    log = LogFile(path, patterns=PATTERNS if name == "patterns" else [])
    reader, start = format_named(name), time.process_time()
    for batch in reader.read(log):
        clean(batch, log)
    parsed, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    load_logs(Input(chat=[str(path)], patterns=log.patterns))
    return parsed - start, time.process_time() - parsed, peak


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(LOGS))
    parser.add_argument("--lines", type=int, default=1_000_000)
    arguments = parser.parse_args()
    print("| format | lines | parse, k lines/s | ingest, k lines/s | peak MiB |\n|---|--:|--:|--:|--:|")
    for name in arguments.formats or LOGS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / LOGS[name][0]
            lines = write_log(path, name, arguments.lines)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                parse, ingest, peak = process.submit(measure, path, name).result()
        print(
            f"| {name} | {lines:,} | {lines / parse / 1e3:,.0f} | {lines / ingest / 1e3:,.0f} | {peak:.0f} |"
        )


if __name__ == "__main__":
    main()
