"""Times the reading of each form of table on one core, from a made-up file to normalised Parquet.

python benchmarks/readers.py [--lines 1000000] [FORM...]
"""

import argparse
import gzip
import json
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from worldchat.config.inputs import Input
from worldchat.logs.discovery import list_files
from worldchat.logs.normalising import normalise
from worldchat.logs.parsing import Cache

SMALL_FILES = 5000
FORMS = (
    "csv",
    "csv-quoted",
    "csv-gzip",
    "csv-day-first",
    "csv-unsorted",
    "csv-small-files",
    "jsonl",
    "parquet",
)


def messages(count: int) -> pa.Table:
    random = np.random.default_rng(0)
    words = pa.array(["".join(word) for word in random.choice(list("aeioubdklmnrst"), (5000, 5))])
    offsets = np.append(0, np.cumsum(random.geometric(0.2, count))).astype(np.int32)
    said = pa.ListArray.from_arrays(offsets, words.take(random.zipf(1.3, offsets[-1]) % len(words)))
    return pa.table(
        {
            "time": pa.array(1030838400 + np.cumsum(random.integers(0, 8, count)), pa.timestamp("s")),
            "x": random.integers(0, 200, count),
            "y": random.integers(0, 200, count),
            "speaker": pa.array([f"Player{n:03}" for n in range(1000)]).take(random.integers(0, 1000, count)),
            "text": pc.binary_join(said, " "),
        }
    )


def stamped(table: pa.Table, spelling: str) -> pa.Table:
    return table.set_column(0, "time", pc.strftime(table["time"], spelling))


def write(form: str, count: int, folder: Path) -> None:
    table = messages(count)
    bare = pyarrow.csv.WriteOptions(quoting_style="needed" if form == "csv-quoted" else "none")
    if form == "parquet":
        pq.write_table(table, folder / "chat.parquet")
    elif form == "jsonl":
        rows = stamped(table, "%Y-%m-%dT%H:%M:%SZ").to_pylist()
        (folder / "chat.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    elif form == "csv-gzip":
        with gzip.open(folder / "chat.csv.gz", "wb", 4) as file:
            pyarrow.csv.write_csv(table, file, bare)
    elif form == "csv-small-files":
        size = -(-count // SMALL_FILES)
        for start in range(0, count, size):
            pyarrow.csv.write_csv(table.slice(start, size), folder / f"{start}.csv", bare)
    else:
        table = stamped(table, "%d/%m/%Y %H:%M:%S") if form == "csv-day-first" else table
        table = table.take(np.random.default_rng(1).permutation(count)) if form == "csv-unsorted" else table
        pyarrow.csv.write_csv(table, folder / "chat.csv", bare)


def read(logs: Path, results: Path) -> tuple[int, float, float]:
    """The records read, the CPU seconds and the peak memory in MiB."""
    pa.set_cpu_count(1)
    pa.enable_signal_handlers(False)
    pa.array([0])  # Arrow imports pandas on first use, which the workflow's job avoids.
    (results / "chat").mkdir()
    settings = Input(chat=logs)
    started = time.process_time()
    outputs = {"chat": results / "chat", "events": results / "events.parquet"}
    found = normalise(list_files(settings), settings, outputs, Cache(results / "cache"))
    records = sum(file.account.records for file in found.files)
    return records, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(function, *arguments):
    """In a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forms", nargs="*", metavar="FORM", help=", ".join(FORMS))
    parser.add_argument("--lines", type=int, default=1_000_000)
    options = parser.parse_args()
    print("| form | records | CPU s | records a second | peak MiB |\n|---|--:|--:|--:|--:|")
    for form in options.forms or FORMS:
        with tempfile.TemporaryDirectory() as logs, tempfile.TemporaryDirectory() as results:
            apart(write, form, options.lines, Path(logs))
            records, seconds, peak = apart(read, Path(logs), Path(results))
        print(f"| {form} | {records:,} | {seconds:.2f} | {records / seconds:,.0f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
