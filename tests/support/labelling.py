"""Small model-written conversations, and the stages of `roles` run on them without Snakemake."""

import csv
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pyarrow as pa

from worldchat.config.tasks import Roles
from worldchat.conversations.labels import read_reference
from worldchat.corpus import ragged
from worldchat.corpus.encoding import encode_chat, encode_messages, number_names, tokenise
from worldchat.corpus.messages import save_messages
from worldchat.corpus.words import save_words
from worldchat.logs.schema import CHAT
from worldchat.results.arrays import write_arrays
from worldchat.results.folder import Results
from worldchat.results.migrations import table_from_csv
from worldchat.results.parquet import write_parquet
from worldchat.results.tables import write_table
from worldchat.roles.sheets.folder import Sheets
from worldchat.roles.talks import Talks
from worldchat.stages import roles

QUICK = {"folds": 3, "paper": {"ngrams": [3], "smoothing": [0.5], "neighbours": [3], "squashing": [0.1]}}


def chat_of(conversations, first=0):
    """Each conversation is a list of (speaker, text) or (speaker, text, further columns), an hour apart."""
    rows = [
        {"id": f"{number}.{turn}", "time": (number * 3600 + turn * 10) * 10**6, "world": f"w{number % 12}"}
        | {"speaker": speaker, "text": text, **dict(*more)}
        for number, lines in enumerate(conversations, first)
        for turn, (speaker, text, *more) in enumerate(lines)
    ]
    return pa.Table.from_pylist(rows, CHAT)


def talks_of(conversations):
    chat = chat_of(conversations)
    messages = replace(
        encode_chat(chat, ["words", "chat"]), extra={"channel": number_names(chat["channel"], {})}
    )
    return Talks(messages, np.cumsum([0, *map(len, conversations)]))


def part_of(talks, chosen):
    rows, offsets = ragged.take(np.arange(len(talks.messages)), talks.offsets, chosen)
    return Talks(talks.messages[rows], offsets)


def errands(count, seed=0):
    """Conversations with their activity. Ann asks and Bo answers, in words that the starter does not know."""
    random = np.random.default_rng(seed)
    topics = {"baking": ["flour", "oven", "dough"], "sailing": ["mast", "keel", "rudder"]}
    made = []
    for activity in random.choice([*topics], count):
        asked, told = random.choice(topics[activity], 2)
        made.append(([("Ann", f"kindly fetch {asked}"), ("Bo", f"behold {told}")], str(activity)))
    return made


def write_csv(path, rows, **options):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **options).writerows(rows)


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(path, rows, **options):
    write_csv(path, [[*rows[0]], *(row.values() for row in rows)], **options)


STAGES = {
    "labels": roles.gather_labels,
    "learn": roles.learn_roles,
    "assign": roles.assign_roles,
    "sheet": roles.write_sheet,
    "judge": roles.judge_labelling,
    "summarise": roles.summarise_roles,
}


class Run:
    """Every input and output of the stages is `folder / name`."""

    def __init__(self, folder, chat, found=None, aliases=(), **roles):
        self.folder, self.labels, self.sheets = folder, folder / "labels", folder / "labels"
        self.labels.mkdir(exist_ok=True)
        self.messages = encode_messages(chat)
        save_messages(folder / "messages", [self.messages])
        write_parquet(folder / "chat", chat)
        save_words(folder / "words" / "chat", [tokenise(chat["text"], "chat")])
        if found is None:
            found = [name.split(".")[0] for name in chat["id"].to_pylist()]
        _, first, own = np.unique(np.array(found, str), return_index=True, return_inverse=True)
        write_arrays(folder / "found", dict.fromkeys(["paper", "best"], first[own]))
        settings = Roles(**QUICK | roles).model_dump(mode="json")
        self.settings = settings | {"seed": 0, "miss_cost": 0.5, "size": settings["sheet_size"]}
        self.settings |= {
            "folder": str(self.labels),
            "labels": str(self.labels),
            "players": {"aliases": aliases},
        }

    def __getitem__(self, name):
        special = {"words": "words/chat", "sheet": "note", "table": "roles"}
        if name.endswith(("_shares", "_methods")):
            return self.folder / f"{name}.tex"
        return [] if name.endswith(("_figure", "encoder")) else self.folder / special.get(name, name)

    def __call__(self, *stages, threads=1):
        read_reference(self.labels, self["chat"], self.messages, 0).save(self["reference"])
        results = Results(self.folder / "results")
        for stage in stages or ("labels", "learn", "assign", "sheet", "judge"):
            filled = [[str(path)] for path in Sheets(self.labels, results.sheets).filled()]
            settings = self.settings | {"sheets": filled}
            job = SimpleNamespace(
                settings=settings,
                inputs=self,
                outputs=self,
                threads=threads,
                simulated=False,
                results=results,
            )
            job.write_table = self._write_table
            job.write_figure = lambda name, figure: None
            job.reuse_or = lambda make, *data, chat_rows: make()
            STAGES[stage](job)
        return self

    def _write_table(self, output, table):
        write_table(self[output] if isinstance(output, str) else output, table)
        if output in ("labelling", "confusion"):
            (exported := Results(self.folder / "results").table_file(output)).parent.mkdir(
                parents=True, exist_ok=True
            )
            write_table(exported, table)

    def rows(self, table, *_):
        return table_from_csv(self.folder / table).to_pylist()
