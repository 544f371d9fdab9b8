"""Finds the incidents that are described, those that are unusual and those of trained models, and lists them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from worldchat.config.detection import UNUSUAL
from worldchat.corpus.encoder import MOST_ENCODED
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, encoder_of, texts_of
from worldchat.corpus.split import Split
from worldchat.descriptions.matching import MOST_FLAGGED, SAMPLE, holding_words, scorer_for, sounding_like
from worldchat.descriptions.meanings import Meanings
from worldchat.descriptions.scorer import Scorer
from worldchat.descriptions.verdicts import Verdicts
from worldchat.detection.incidents import finding
from worldchat.detection.incidents.described import described_incidents
from worldchat.detection.incidents.unusual import unusual_incidents
from worldchat.detection.models.base import load_model
from worldchat.detection.models.specs import batch_of
from worldchat.history.flagged import FLAGGED
from worldchat.logs.names import other_names
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import read_document, write_document
from worldchat.results.parquet import read_parquet, read_parts, take_rows, write_parquet
from worldchat.stages.detection import messages_of
from worldchat.stages.job import Job
from worldchat.times import to_text
from worldchat.wording import counted, readable

# Each activity lists its strong matches up to the second number, and weak ones too down to the first rank.
_LEAST_LISTED, _MOST_LISTED = 10, 100
_COLUMNS = ["activity", "rank", "start", "end", "world", "x", "y", "score", "match", "players", "words"]
_COLUMNS += ["messages", "model", "lines"]
_JOINED = dict.fromkeys(["players", "words", "lines"], pa.string())

log = logging.getLogger(__name__)


def learn(job: Job) -> None:
    """Of the chat it reads the first lines and those with a verdict, which added logs leave as they are."""
    messages, lines = messages_of(job), job.settings["lines"]
    encoder, texts, first = encoder_of(messages), texts_of(messages), messages[:SAMPLE]
    verdicts = {
        name: dict(zip(texts[np.array([*judged], np.int64)].read(), judged.values(), strict=True))
        for name, judged in _verdicts(job, lines).items()
    }

    def make() -> None:
        about = {"lines": lines, "encoder": encoder.checksum, "unavailable": encoder.unavailable}
        write_arrays(job.outputs["descriptions"], scorer_for(first, lines, verdicts).arrays, about)

    fetched, judged = job.inputs["encoder"][0] / "about.json", np.array(repr(verdicts))
    job.reuse_or(make, fetched, judged, chat_rows=np.arange(len(first)))


def described(job: Job) -> None:
    messages, (arrays, about), found = messages_of(job), read_arrays(job.inputs["descriptions"]), {}
    grid = _grid(job, messages)
    if len(messages) and not about["unavailable"]:
        # Longer chats are not all encoded here.
        if len(messages) <= MOST_ENCODED:
            Meanings.made(job.results, encoder_of(messages).name, len(messages), job.threads)
        verdicts = _verdicts(job, about["lines"])
        found = described_incidents(Scorer.among(arrays), verdicts, messages, grid, _MOST_LISTED)
    _save(job, messages, found, "described", grid, about["unavailable"])


def flagged(job: Job) -> None:
    """Finds the single lines that a moderator should read."""
    from worldchat.players.flagged import flagged_table

    messages, wanted, described = messages_of(job), job.settings["flagged"], job.settings["described"]
    verdicts = _verdicts(job, [*described, *wanted])
    scores: dict[str, dict[int, float]] = {name: {} for name in wanted}
    for folder in job.inputs["descriptions"]:
        arrays, about = read_arrays(folder)
        if len(messages) and not about["unavailable"]:
            Meanings.made(job.results, encoder_of(messages).name, len(messages), job.threads)
        found = sounding_like(Scorer.among(arrays), messages, [verdicts[name] for name in described])
        scores |= {name: rows for name, rows in zip(described, found, strict=True) if name in wanted}
    for name, words in wanted.items():
        for row, score in holding_words(job.inputs["chat"], words).items() if words else ():
            scores[name][row] = max(score, scores[name].get(row, score))
        if len(scores[name]) >= MOST_FLAGGED:
            log.warning(
                "Warning: of the lines that match %s, only %s are flagged.", name, f"{len(scores[name]):,}"
            )
    present = read_parquet(job.inputs["events"], ["participants"])["participants"].combine_chunks().flatten()
    names = {name: name for name in present.unique().to_pylist() if name}
    names |= other_names(job.inputs["chat"].parent)
    conversations = read_arrays(job.inputs["conversations"])[0]["best"]
    table = flagged_table(replace(messages, other_names=names), conversations, scores, verdicts)
    write_parquet(job.outputs["flagged"], table)


def unusual(job: Job) -> None:
    grid = _grid(job, messages := messages_of(job))
    _save(job, messages, unusual_incidents(messages, grid, _MOST_LISTED), UNUSUAL, grid)


def trained(job: Job) -> None:
    """Each activity on the first of the grids that has learnt it. A fold's model reads that fold's test side."""
    messages, [spec] = messages_of(job), job.settings["models"]
    found: finding.Found = {}
    for grid in map(Grid.named, job.settings["grids"]):
        wanted = [one["name"] for one in job.settings["activities"] if one["name"] not in found]
        for number, fold in enumerate(Split.load(job.results.split).folds):
            model = load_model(job.results.models(grid.name, batch_of(spec)) / spec["name"] / str(number))
            said, learnt = fold.test_side(messages), [name for name in wanted if name not in model.lacking]
            trusted = finding.proven(job.results, model)
            for name, incidents in finding.trained_incidents(
                model, said, learnt, _MOST_LISTED, trusted
            ).items():
                # The test side is not the whole chat.
                placed = [replace(one, rows=texts_of(said)[one.rows].positions) for one in incidents]
                found[name] = finding.best_apart(found.get(name, []) + placed, _MOST_LISTED)
    _save(job, messages, found, spec["name"], grid)


def table(job: Job) -> None:
    sources = [read_document(path) for path in job.inputs["found"]]
    names = [*dict.fromkeys([*job.settings["activities"], UNUSUAL])]
    rows = [row for source in sources for row in source["incidents"]]
    rows.sort(key=lambda row: names.index(row["activity"]))
    shown = [line for row in rows for line in row["lines"]]
    ids = iter(take_rows(job.inputs["chat"], np.array(shown, np.int64), ["id"])["id"].to_pylist())
    rows = [row | {"lines": [next(ids) for _ in row["lines"]]} for row in rows]
    cells = [row | {name: "|".join(row[name]) for name in _JOINED} for row in rows]
    schema = pa.schema({name: (finding.TYPES | _JOINED)[name] for name in _COLUMNS})
    job.write_table("table", pa.Table.from_pylist(cells, schema))

    sought = {name for source in sources for name in source["sought"]}
    lines = [f"Incidents{' (simulated)' if job.simulated else ''}:"]
    lines += [_summary(name, rows, job.settings["timezone"]) for name in names if name in sought]
    flags = pa.concat_tables([FLAGGED.empty_table(), *map(read_parquet, job.inputs["flagged"])])
    job.write_table("flagged", flags)
    if job.inputs["flagged"]:
        waiting = flags.filter(flags["verdict"].is_null())
        items = f" in {counted(len(waiting['item'].unique()), 'item')}: `worldchat explore` lists them"
        lines.append(f"Flagged, without a verdict: {counted(len(waiting), 'line')}{items * bool(waiting)}.")
    _warn_of_idle_verdicts(job, names)
    skipped = next((source["skipped"] for source in sources if source["skipped"]), None)
    if skipped:
        skipped = (
            f"The activities with `sounds_like` were skipped, but for lines flagged by spelling. {skipped}"
        )
        lines.append(skipped)
    reason = None if all(source["messages"] for source in sources) else "the logs hold no messages."
    write_document(job.outputs["status"], {"reason": reason, "summary": "\n".join(lines), "skipped": skipped})


def _verdicts(job: Job, activities: Iterable[str]) -> dict[str, dict[int, bool]]:
    return Verdicts.read(Path(job.settings["labels"])).by_row(activities, _ids(job))


def _ids(job: Job) -> Iterator[pa.ChunkedArray]:
    return (part["id"] for part in read_parts(job.inputs["chat"], ["id"]))


def _warn_of_idle_verdicts(job: Job, activities: list[str]) -> None:
    """They are no error, since logs get pruned and configs may share the labels folder."""
    verdicts, known = Verdicts.read(Path(job.settings["labels"])), {name.casefold() for name in activities}
    used = {one["place"] for one in verdicts.located(_ids(job)) if one["activity"].casefold() in known}
    if idle := [one["place"] for one in verdicts.given if one["place"] not in used]:
        about = "with an `id` that is not in the logs, or an `activity` that is not in the config"
        log.warning(
            "Warning: nothing is learnt from %s %s, as at %s.", counted(len(idle), "verdict"), about, idle[0]
        )


def _grid(job: Job, messages: Messages) -> Grid:
    grid = finding.choose_grid(messages, [Grid.named(name) for name in job.settings["grids"]])
    log.info("The windows are %s.", grid.label)
    return grid


def _save(
    job: Job, messages: Messages, found: finding.Found, model: str, grid: Grid, skipped: str | None = None
) -> None:
    kept = {
        activity: [one for place, one in enumerate(incidents) if one.strong or place < _LEAST_LISTED]
        for activity, incidents in found.items()
    }
    about = {"sought": [*found], "skipped": skipped, "messages": len(messages)}
    write_document(job.outputs["found"], about | {"incidents": finding.listed(kept, messages, model, grid)})


def _summary(activity: str, rows: list[dict[str, Any]], timezone: str) -> str:
    rows = [row for row in rows if row["activity"] == activity]
    strong = [row for row in rows if row["match"] == "strong"]
    if not strong:
        return f"  {activity}: none{' but weak matches' if rows else ''}"
    more = " or more" if len(strong) == _MOST_LISTED else ""
    words = f" ({readable(', '.join(strong[0]['words'][:4]))})" if strong[0]["words"] else ""
    return f"  {activity}: {len(strong)}{more}, the clearest at {to_text(strong[0]['start'], timezone)[:16]}{words}"
