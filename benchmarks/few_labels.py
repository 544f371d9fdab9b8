"""Learns from few labels, with and without the encoder, beside a linear SVM.

    python benchmarks/few_labels.py CORPUS WORK

CORPUS is a folder that `worldchat example` wrote, and WORK keeps the encoder and its vectors between runs. Labels are
drawn from one half of the training side's groups and scored on the other, so the test side stays unseen.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from worldchat.corpus import ragged
from worldchat.corpus.encoder import Encoder, fetch_encoder
from worldchat.corpus.encoding import encode_chat
from worldchat.roles.best.labeller import train_labeller
from worldchat.roles.scheme import TASKS, Scheme
from worldchat.roles.talks import Talks

SIZES, DRAWS, SCORED = (20, 100, 400), 5, 600
folder, work = map(Path, sys.argv[1:])


def read(name):
    return pd.read_csv(folder / f"{name}.csv.gz", dtype=str, keep_default_na=False)


def talks_of(rows, encoder):
    table = pa.Table.from_pandas(rows[["world", "speaker", "text"]], preserve_index=False)
    table = table.append_column("time", pa.array(pd.to_datetime(rows.time, utc=True, format="ISO8601")))
    for axis in "xy":
        table = table.append_column(axis, pa.nulls(len(rows)))
    messages = encode_chat(table, ["words", "chat"], encoder)
    messages = replace(messages, extra={"channel": np.zeros(len(rows), np.int32)})
    return Talks(messages, ragged.offsets_of(rows.groupby("conversation").size().to_numpy()))


def items_of(rows, task):
    keys = ["conversation", "speaker"][: 1 + (task == "role")]
    return rows.groupby(keys, sort=False).agg(text=("text", " ".join), label=(task, "first"))


def accuracies(taught, scored):
    items = {task: items_of(taught, task) for task in tasks}
    scheme = Scheme.of([], {task: own.label.tolist() for task, own in items.items()})
    for name, own in {"best": None, "with the encoder": encoder}.items():
        talks = talks_of(taught, own)
        labels = {task: np.full(len(talks.items(task)[1]), -1) for task in TASKS}
        labels |= {task: scheme.number(task, items[task].label.to_numpy()) for task in tasks}
        labeller, _ = train_labeller(scheme, talks, labels, np.arange(len(talks)) % 10)
        guesses = labeller.predict(talks_of(scored, own))
        for task in tasks:
            yield task, name, (scheme.name(task, guesses[task]) == items_of(scored, task).label).mean()
    for task in tasks:
        svm = make_pipeline(
            TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True), LinearSVC(random_state=0)
        )
        svm.fit(items[task].text, items[task].label)
        yield task, "SVM", svm.score(*items_of(scored, task).T.to_numpy())


chat = read("chat").merge(read("labels/conversations")).query("split == 'train' and text.str.strip() != ''")
for path in (folder / "labels").glob("[ar]*.csv.gz"):
    chat = chat.merge(read(f"labels/{path.name.removesuffix('.csv.gz')}"))
chat, tasks = chat.sort_values("conversation", kind="stable"), [task for task in TASKS if task in chat]
fetch_encoder(None, work / "encoder")
encoder, random = Encoder(work / "encoder", work / "vectors"), np.random.default_rng(0)
groups = random.permutation(sorted(set(chat.group)))
is_taught = chat.group.isin(groups[::2])


def draw(rows, size):
    return rows[rows.conversation.isin(random.permutation(sorted(set(rows.conversation)))[:size])]


held_out = draw(chat[~is_taught], SCORED)
found = pd.DataFrame(
    [(size, *row) for size in SIZES * DRAWS for row in accuracies(draw(chat[is_taught], size), held_out)],
    columns=["labelled conversations", "task", "model", "accuracy"],
)
print(found.pivot_table("accuracy", ["task", "labelled conversations"], "model").round(3))
