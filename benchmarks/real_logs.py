"""Reads folders of real Minecraft or Source logs, and counts by other means what should have come out.

    python benchmarks/real_logs.py FOLDER...

The other means share no code with the readers, and go by exclusion: a death is any line of the server's that
begins with a player's name and is not one of a few other things. Each cell is `read / counted`.
"""

import argparse
import gzip
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow.compute as pc

from worldchat.config.inputs import Input
from worldchat.logs.normalising import load_logs

COLOUR = re.compile(rb"\x1b\[[\d;]*m|(?:\xc2)?\xa7[0-9a-fk-or]")
ENTRY = re.compile(
    rb"(?m)^\[[^\]]*\] \[([^\]]*)/INFO\](?: \[net\.minecraft[^\]]*\])?: (?!\[[^\]\n]*: )(.*?)\r?$"
)
NO_DEATH = re.compile(rb"joined|left|lost connection|issued|has |\(formerly|moved")
COLUMNS = ("players", "messages", "logins", "deaths", "kills")


def contents(folder: Path) -> Iterator[bytes]:
    """Forge's debug logs repeat the others, and a packed file may lie beside its plain twin."""
    for path in sorted(folder.rglob("*.log*")):
        if not path.name.startswith("debug") and not (path.suffix == ".gz" and path.with_suffix("").exists()):
            yield gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def count_minecraft(folder: Path) -> Counter[str]:
    entries = [entry for data in contents(folder) for entry in ENTRY.findall(COLOUR.sub(b"", data))]
    accounts = {body.split()[3]: body.split()[5] for _, body in entries if body.startswith(b"UUID of player")}
    logins = [body.split(b"[")[0] for _, body in entries if b"] logged in with" in body]
    counts = Counter(players=len({accounts.get(name, name) for name in logins}), logins=len(logins))
    names = {*accounts, *logins}
    for thread, body in entries:
        first, _, rest = body.removeprefix(b"[Not Secure] ").partition(b" ")
        by_player = first.strip(b"<>[]") in names or (first == b"*" and rest.split(b" ")[0] in names)
        if (first[:1] in b"<[*" and by_player) or b"Async Chat" in thread:
            counts["messages"] += bool(rest.strip())
        elif first in names and rest and not NO_DEATH.match(rest):
            counts["deaths"] += 1
            counts["kills"] += bool(set(rest.split(b" using ")[0].split()) & (names - {first}))
    return counts


def count_source(folder: Path) -> Counter[str]:
    lines = [line for data in contents(folder) for line in data.splitlines()]
    said = [
        line for line in lines if re.search(rb'>" say(_team)? "\s*[^"\s]', line) and b"<Console>" not in line
    ]
    return Counter(
        messages=len(said), kills=sum(b'>" killed "' in line and b"feign_" not in line for line in lines)
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    print(f"| logs | lines | {' | '.join(COLUMNS)} |\n|---|{'--:|' * (len(COLUMNS) + 1)}")
    for folder in parser.parse_args().folders:
        logs = load_logs(Input(chat=[str(folder)]))
        types = Counter(logs.events["type"].to_pylist())
        players = {
            *logs.chat["speaker"].to_pylist(),
            *pc.list_flatten(logs.events["participants"]).to_pylist(),
        }
        read = (
            len(players),
            len(logs.chat),
            types["join"] + types["reconnect"],
            types["death"],
            types["kill"],
        )
        is_source = any(file.account.format == "source" for file in logs.files)
        counted = (count_source if is_source else count_minecraft)(folder)
        cells = [
            f"{own:,} / {counted[name]:,}" if name in counted or not is_source else ""
            for name, own in zip(COLUMNS, read, strict=True)
        ]
        print(f"| {folder} | {sum(file.account.records for file in logs.files):,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
