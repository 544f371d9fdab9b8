"""The paper's table 2 and figure 1: what each side holds, and the sizes of parties."""

from worldchat.corpus.events import Events
from worldchat.corpus.messages import Messages
from worldchat.corpus.split import Fold, Split
from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.party_sizes import party_sizes
from worldchat.results.documents import write_status
from worldchat.stages.detection.inputs import messages_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish


def run(job: Job) -> None:
    messages, events = messages_of(job), Events.load(job.inputs["events"])
    activities = job.settings["activities"]
    layout: list[list] = [["side", "messages", *(activity["name"] for activity in activities)]]
    folds = Split.load(job.inputs["split"]).folds
    for side, (said, happened) in _sides(folds[0], messages, events).items() if folds else []:
        layout.append([side, len(said), *(len(happened.of(activity)) for activity in activities)])
    caption = "Messages and events on each side of the split."
    if len(folds) > 1:
        caption += f" The test side is cut into {len(folds)} folds, and each also trains on those before it."
    text = publish(job.outputs["table"], layout, caption, job.simulated)
    write_status(job.outputs["status"], text if folds else "")
    save_figure(party_sizes(events), job.outputs["figure"], job.simulated)


def _sides(fold: Fold, messages: Messages, events: Events) -> dict[str, tuple[Messages, Events]]:
    chat, tested = fold.tested_chat(messages), fold.tested_events(events)
    times = {"gap": (min(fold.train_until, fold.test_from), fold.test_from), "test": (fold.test_from, None)}
    later = {side: (chat[chat.between(*own)], tested.between(*own)) for side, own in times.items()}
    return {"train": fold.training_side(messages, events)} | later
