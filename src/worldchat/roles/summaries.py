"""What the guesses rest on, which every output says, and the paper's tables II, III and V to VII with captions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from worldchat.roles.examples import RoleExamples
from worldchat.roles.scheme import TASKS
from worldchat.wording import counted

STARTER = "unvalidated model-written starter"
# With fewer test conversations, the 95% interval of an accuracy can be wider than 0.4.
ENOUGH_TO_SCORE = 20
COLUMNS = {
    "labelling": (
        *("task", "model", "method", "side", "accuracy", "chosen", "conversations"),
        *("accuracy_found_paper", "accuracy_found_best", "note"),
    ),
    "predictions": ("task", "model", "conversation", "speaker", "predicted", "label"),
    "labelling_tests": ("task", "model", "rival", "difference", "pairs", "wins", "losses", "p"),
    "confusion": ("task", "model", "label", "predicted", "count"),
}
SHARE_COLUMNS = ("task", "label", "labelled", "labelled_share", "found", "found_share", "basis")
_Rows = Sequence[dict[str, Any]]
Captioned = tuple[list[list[str]], str]
_METHODS_SHOWN = 8


def describe_basis(started: Sequence[str], examples: RoleExamples) -> dict[str, Any]:
    """`validated`, a short `basis` for tables, a sentence as `caveat`, and whether anything can be `guessed`."""
    taught, scored = ({task: examples.count(task, test) for task in TASKS} for test in (False, True))
    guessed = [task for task in TASKS if taught[task] or task in started]
    validated = bool(guessed) and all(taught[task] and scored[task] >= ENOUGH_TO_SCORE for task in guessed)
    sentences = []
    for task, subject in zip(TASKS, ("Activities", "Roles"), strict=True):
        if taught[task]:
            text = f"{subject} are learned from {counted(taught[task], 'labelled conversation')}"
            if scored[task] >= ENOUGH_TO_SCORE:
                text += f" and scored on {scored[task]:,} others."
            else:
                text += " and the model-written starter" if task in started else ""
                text += (
                    f", and unvalidated: {scored[task]} of {ENOUGH_TO_SCORE} needed are there to score them."
                )
        elif task in guessed:
            text = f"{subject} are unvalidated first guesses of the starter model, from model-written example lines."
        else:
            text = f"{subject} have neither labels nor example lines, so they are not guessed."
        sentences.append(text)
    endings = {sentence.split(" ", 1)[1] for sentence in sentences}
    caveat = f"Activities and roles {endings.pop()}" if len(endings) == 1 else " ".join(sentences)
    if validated:
        basis = "learned from labels"
    elif any(taught.values()):
        basis = f"labels and {STARTER}" if started else "labels, unvalidated"
    else:
        basis = STARTER
    return {"validated": validated, "basis": basis, "caveat": caveat, "guessed": guessed}


def label_shares(examples: RoleExamples, about: dict[str, Any]) -> list[dict[str, Any]]:
    """`about` describes the assigned roles. Conversations picked for a sheet are no sample, and do not count."""
    rows = []
    for task, names in zip(TASKS, (about["activities"], about["roles"]), strict=True):
        labels = examples.labels[task][examples.fair[examples.conversations(task)]]
        labelled = Counter(labels[labels != ""].tolist())
        found = Counter(
            dict(zip(names, about["counts"][task], strict=True)) if task in about["guessed"] else {}
        )
        for name in dict.fromkeys([*found, *labelled]):
            row = {"task": task, "label": name, "basis": about["basis"]}
            for source, count in (("labelled", labelled), ("found", found)):
                share = count[name] / count.total() if count.total() else None
                row |= {source: count[name], f"{source}_share": share}
            rows.append(row)
    return rows


def share_table(shares: _Rows, task: str, caveat: str) -> Captioned:
    """Tables II and III, beside the same for the found conversations."""
    rows = [row for row in shares if row["task"] == task]
    rows.sort(key=lambda row: (-row["labelled"], -row["found"]))
    cells = [[row["label"], _percent(row["labelled_share"]), _percent(row["found_share"])] for row in rows]
    return [[task, "labelled", "found"], *cells], f"The share of each {task}. {caveat}"


def method_table(labelling: _Rows, task: str) -> Captioned:
    """Tables V and VI: the baselines, `best`, and the best setting of the paper's leading methods."""
    rows = [
        row for row in labelling if (row["task"], row["side"]) == (task, "cv") and row["accuracy"] is not None
    ]
    families: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["model"] == "paper":
            # What is left of a name without its similarity and settings, such as "binary / -NN".
            families.setdefault(re.sub(r"^.*? / | \+ non-verbal| \(.*|\d+(?=-NN)", "", row["method"]), row)
    shown = [row for row in rows if row["model"] in ("majority", "svm")]
    shown += [*[*families.values()][:_METHODS_SHOWN], *(row for row in rows if row["model"] == "best")]
    cells = [[row["method"], _percent(row["accuracy"])] for row in shown]
    sampled = " All but the last learned from a sample." if any(row["note"] for row in shown) else ""
    return [["method", "accuracy"], *cells], f"Accuracy of {task} labels in cross-validation.{sampled}"


def final_table(labelling: _Rows) -> Captioned:
    """Table VII, and the same through the conversations that `best` found."""
    rows = {(row["model"], row["task"]): row for row in labelling if row["side"] == "test"}
    tasks = [task for task in TASKS if ("best", task) in rows]
    columns = [(task, "accuracy", task) for task in tasks]
    columns += [(task, "accuracy_found_best", f"{task}, found") for task in tasks]
    cells = [
        [model, *(_percent(rows.get((model, task), {}).get(column)) for task, column, _ in columns)]
        for model in ("majority", "svm", "paper", "best")
        if any((model, task) in rows for task in tasks)
    ]
    count = max((row["conversations"] for row in rows.values()), default=0)
    caption = f"Accuracy on {counted(count, 'test conversation')}, as labelled and through the found ones."
    return [["model", *(title for *_, title in columns)], *cells], caption


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"
