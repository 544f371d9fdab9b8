"""Fetches the sentence encoder. Offline it leaves the reason instead, so that the other tasks go on."""

import os

from worldchat.corpus.encoder import EncoderUnavailable, fetch_encoder
from worldchat.results.documents import write_document
from worldchat.stages.job import Job


def run(job: Job) -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    folder = job.outputs["encoder"]
    try:
        fetch_encoder(job.settings["name"], folder)
    except EncoderUnavailable as error:
        folder.mkdir()
        write_document(folder / "about.json", {"reason": str(error)})
