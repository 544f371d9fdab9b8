"""A small model-written log with one hunt, and a run's results made without Snakemake."""

import csv
import datetime

import yaml

from worldchat.config.settings import Settings
from worldchat.corpus.encoding import encode_events, encode_messages, tokenise
from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, save_messages
from worldchat.corpus.words import save_words
from worldchat.detection.models.base import Training, train_model
from worldchat.detection.models.specs import batch_of, specs_of
from worldchat.logs.normalising import read_logs
from worldchat.results.folder import Results
from worldchat.results.parquet import write_parquet

KILL = datetime.datetime(2021, 3, 6, 20, 10, 30)
# Seconds from the kill, speaker, x, y, channel, recipient, text, and whether it is part of the story.
LINES = [
    (-900, "Bo", 40, 40, "say", "", "nice weather for once", False),
    (-420, "Cyd", 90, 5, "everyone", "", "basilisk is out at the quarry, someone should kill it", True),
    (-410, "Ana", 60, 20, "everyone", "", "I will go", True),
    (-398, "Bo", 40, 40, "everyone", "", "me too Cyd", True),
    (-385, "Cyd", 90, 5, "everyone", "", "thanks, too far for me", True),
    (-250, "Eve", 70, 70, "say", "", "selling boots", False),
    (-240, "Fay", 70, 71, "say", "", "how much", False),
    (-90, "Ana", 10, 10, "say", "", "there is the basilisk, pull it Bo", True),
    (-75, "Bo", 11, 10, "say", "", "pulling", True),
    (-60, "Ana", 10, 10, "tell", "Gus", "did you feed the cat", False),
    (-52, "Gus", 55, 3, "tell", "Ana", "twice", False),
    (-40, "Bo", 11, 11, "say", "", "heal please", True),
    (-30, "Bo", 11, 11, "guild", "", "who has the rota for sunday", False),
    (-22, "Hal", 30, 80, "guild", "", "pinned on the board", False),
    (-10, "Ana", 10, 11, "say", "", "almost dead", True),
    (8, "Bo", 11, 10, "say", "", "got it", True),
    (150, "Eve", 70, 70, "everyone", "", "selling boots", False),
]
STORY = [line[6] for line in LINES if line[7]]


def write_chat(path, lines, start=KILL):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(start + datetime.timedelta(seconds=line[0]), *line[1:7]) for line in lines]
        csv.writer(file).writerows([("time", "speaker", "x", "y", "channel", "recipient", "text"), *rows])
    return path


def write_raid(folder, lines=LINES):
    (folder / "events.csv").write_text(f"id,time,type,name,participants\nk1,{KILL},kill,basilisk,Ana|Bo\n")
    return write_chat(folder / "chat.csv", lines), folder / "events.csv"


def make_results(folder, chat, events, grids=(), **config):
    """What ingest leaves and, with `grids`, what training on all of it does. Returns the config's path."""
    results = folder / "results"
    inputs = {"chat": [str(chat)], "events": [str(events)], **config.pop("input", {})}
    config = {"results": str(results), "input": inputs, "models": ["paper", "volume"], **config}
    settings = Settings.model_validate(config)
    chat, events = read_logs(chat, events, settings.input)
    (results / "normalised/chat.parquet").mkdir(parents=True, exist_ok=True)
    write_parquet(results / "normalised/chat.parquet/part-0.parquet", chat)
    write_parquet(results / "normalised/events.parquet", events)
    if grids:
        save_messages(results / "corpus/messages", [encode_messages(chat)])
        save_words(results / "corpus/words/words", [tokenise(chat["text"], "words")])
        messages = Messages.load(results / "corpus/messages", [results / "corpus/words/words"])
        happened = encode_events(events, messages)
        activities = {one.name: happened.of(one.model_dump()) for one in settings.activities}
        for grid, spec in ((grid, spec) for grid in grids for spec in specs_of(settings)):
            model = train_model(spec, Training(messages, activities, Grid.named(grid)))
            model.save(Results(results).models(grid, batch_of(spec)) / spec["name"] / "0")
    (folder / "my.yaml").write_text(yaml.safe_dump(config))
    return str(folder / "my.yaml")
