"""Times the run after a day of logs is added, and checks it against a cold run on the same logs.

    python benchmarks/nightly.py LOAD [--appended] [--models paper volume] [--targets all]

LOAD is a folder of make_load.py. Its last day comes as new files, or with --appended at the end of the old ones.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from runs import account, differences, run, tables

LAST_DAY = b"\n2003-08-31"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("load", type=Path)
    parser.add_argument("--appended", action="store_true")
    parser.add_argument("--models", nargs="+", default=["paper", "volume", "best"])
    parser.add_argument("--targets", nargs="+", default=["detection", "forensics"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, added = Path(scratch), {}
        for kind in ("chat", "events"):
            content = (arguments.load / f"{kind}.csv").read_bytes()
            header, cut = content[: content.index(b"\n") + 1], content.index(LAST_DAY) + 1
            (folder / kind).mkdir()
            (folder / kind / "1.csv").write_bytes(content[:cut])
            name, start = ("1.csv", b"") if arguments.appended else ("2.csv", header)
            added[folder / kind / name] = start + content[cut:]
        config = {
            "input": {kind: [str(folder / kind)] for kind in ("chat", "events")},
            "models": arguments.models,
        }
        options = [*arguments.targets, "--cores", "2"]
        run(folder / "nightly", config, *options)
        for path, lines in added.items():
            with path.open("ab") as file:
                file.write(lines)
        night, _ = run(folder / "nightly", config, *options)
        ran = re.findall(r"(?:rule|checkpoint) (\w+):", account(folder / "nightly"))
        cold, _ = run(folder / "cold", config, *options)
        trained = sum(rule.startswith("train") for rule in ran)
        print(f"A cold run: {cold:.0f} s. The added day: {night:.0f} s ({night / cold:.0%}),", end=" ")
        print(f"in {len(ran)} jobs, of which {trained} train.")
        expected = tables(folder / "cold/results")
        if wrong := differences(expected, tables(folder / "nightly/results")):
            sys.exit(f"These tables differ from the cold run's: {', '.join(wrong)}")
        print(f"All {len(expected)} tables have the same bytes as the cold run's.")


if __name__ == "__main__":
    main()
