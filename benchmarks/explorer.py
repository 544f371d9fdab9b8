"""Times the explorer's pages and searches on a finished run, and gives the server's peak memory. Linux only.

    python benchmarks/explorer.py CONFIG [--each 10]

Each address is asked for once, over HTTP, and the server keeps no answers. It fails if a limit is passed.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from urllib.parse import quote, urlencode

import numpy as np
import psutil

from worldchat.cli.options import load_settings
from worldchat.results.folder import Results
from worldchat.results.parquet import open_parts, take_rows

PAGE_SECONDS, SEARCH_SECONDS, MEBIBYTES = 0.3, 1.0, 1024


def sample(path: Path, count: int) -> list[dict]:
    total = sum(part.metadata.num_rows for part in open_parts(path))
    return take_rows(path, np.random.default_rng(0).integers(0, total, count)).to_pylist() if total else []


def addresses(results: Results, each: int) -> dict[str, list[str]]:
    """Drawn from random messages, so that the busiest players and the commonest words are likely."""
    lines, draw = sample(results.chat, each), random.Random(0)
    days = [f"{line['time']:%Y-%m-%d}" for line in lines]
    ranges = [dict(zip(("from", "to"), sorted(draw.sample(days, 2)), strict=True)) for _ in days]
    settings = results.rows("detection") if results.table_file("detection").exists() else []
    chosen = [{key: row[key] for key in ("activity", "model")} for row in settings[:each]]

    def asking(path: str, queries: list[dict]) -> list[str]:
        return [f"{path}?{urlencode(query)}" for query in queries]

    return {
        "what happened, all": asking("/", [{"page": page} for page in range(1, 4)]),
        "what happened, a range": asking("/", ranges),
        "what happened, a day": asking("/", [{"from": day, "to": day} for day in days]),
        "events": asking("/events", ranges),
        "an event": [f"/events/{quote(event['id'], '')}" for event in sample(results.events, each)],
        "a day's chat": asking("/chat", [{"from": day, "to": day} for day in days]),
        "a message in context": [
            f"/messages/{quote(line['id'], '')}?at={round(line['time'].timestamp() * 1e6)}" for line in lines
        ],
        "players": asking("/players", ranges),
        "a player": [f"/players/{quote(line['speaker'], '')}" for line in lines],
        "map": ["/map", "/map?region=0", "/map?region=1"],
        "models": asking("/models", [{}, *chosen]),
        "search: a word": asking("/chat", [{"q": draw.choice(line["text"].split())} for line in lines]),
        "search: a rare word": asking("/chat", [{"q": max(line["text"].split(), key=len)} for line in lines]),
        "search: a phrase": asking(
            "/chat", [{"q": f'"{" ".join(line["text"].split()[:2])}"'} for line in lines]
        ),
        "search: a player": asking("/chat", [{"player": line["speaker"]} for line in lines]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("--each", type=int, default=10, help="addresses of each kind")
    arguments = parser.parse_args()
    asked = addresses(Results.at(load_settings(arguments.config).results), arguments.each)
    command = [sys.executable, "-m", "worldchat", "explore", "--config", arguments.config, "--port", "0"]
    started, slow = time.perf_counter(), []
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            link, process = re.search(r"http://\S+", server.stdout.readline())[0], psutil.Process(server.pid)
            print(
                f"Started in {time.perf_counter() - started:.1f} s ({sum(process.cpu_times()[:2]):.1f} s of CPU)"
            )
            print(f"{'seconds':24}  median  slowest  most CPU")
            opener = urllib.request.build_opener(
                urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
            )
            opener.open(link).read()
            home = link.partition("/?")[0]
            for kind, own in asked.items():
                walls, cpus = [], []
                for address in own:
                    wall, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
                    opener.open(home + address).read()
                    walls.append(time.perf_counter() - wall)
                    cpus.append(sum(process.cpu_times()[:2]) - cpu)
                if own:
                    print(f"{kind:24} {statistics.median(walls):7.2f} {max(walls):8.2f} {max(cpus):9.2f}")
                    slow += [kind] * (max(walls) > (SEARCH_SECONDS if "search" in kind else PAGE_SECONDS))
            peak = (
                int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
            )
        finally:
            server.terminate()
    print(f"Peak memory {peak:.0f} MiB." + f" Too slow: {'; '.join(slow)}." * bool(slow))
    return int(bool(slow) or peak > MEBIBYTES)


if __name__ == "__main__":
    sys.exit(main())
