"""The paper's table 2 and figure 1: what each side holds, and the sizes of parties."""

from worldchat.corpus.events import Events
from worldchat.corpus.split import Split
from worldchat.report.figures.canvas import save_figure
from worldchat.report.figures.party_sizes import party_sizes
from worldchat.results.documents import write_status
from worldchat.stages.detection.inputs import messages_of
from worldchat.stages.job import Job
from worldchat.stages.published_table import publish

USES_PANDAS = False


def run(job: Job) -> None:
    messages, events = messages_of(job), Events.load(job.inputs["events"])
    activities = {activity["name"]: events.of(activity) for activity in job.settings["activities"]}
    layout: list[list] = [["side", "messages", *activities]]
    folds = Split.load(job.inputs["split"]).folds
    for fold in folds[:1]:
        sides = {
            "train": fold.train,
            "gap": (fold.train_until, fold.test_from),
            "test": (fold.test_from, None),
        }
        for side, times in sides.items():
            counts = (len(own.between(*times)) for own in activities.values())
            layout.append([side, len(messages[messages.between(*times)]), *counts])
    caption = "Messages and events on each side of the split."
    if len(folds) > 1:
        caption += f" The test side is cut into {len(folds)} folds, and each also trains on those before it."
    text = publish(job.outputs["table"], layout, caption, job.simulated)
    write_status(job.outputs["status"], text if folds else "")
    save_figure(party_sizes(events), job.outputs["figure"], job.simulated)
