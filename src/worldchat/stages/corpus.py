"""The stages that make what every task reads: the arrays of the logs, and the encoder."""

import os

from worldchat.corpus.encoder import EncoderUnavailable, fetch_encoder
from worldchat.corpus.encoding import MESSAGE_COLUMNS, event_pieces, message_pieces, word_pieces
from worldchat.corpus.events import save_events
from worldchat.corpus.messages import Messages, save_messages
from worldchat.corpus.words import Words, renumbered, save_words
from worldchat.results.files import write_document
from worldchat.results.parquet import read_batches, share_of
from worldchat.stages.job import Job


def encode(job: Job) -> None:
    batches = read_batches(job.inputs["chat"], [*MESSAGE_COLUMNS, "channel", "text"])
    save_messages(job.outputs["messages"], message_pieces(batches))
    messages = Messages.load(job.outputs["messages"])
    save_events(job.outputs["events"], event_pieces(read_batches(job.inputs["events"]), messages))


def tokenise(job: Job) -> None:
    """Tokenises all of the chat or a share of it, or joins the shares."""
    if shares := job.inputs.get("shares"):
        pieces = renumbered(map(Words.load, shares))
    else:
        parts = share_of(job.inputs["chat"], int(job.settings.get("share", 0)), job.settings.get("shares", 1))
        texts = (batch["text"] for part in parts for batch in read_batches(part, ["text"]))
        pieces = word_pieces(texts, job.settings["tokeniser"])
    save_words(job.outputs["words"], pieces)


def encoder(job: Job) -> None:
    """Fetches the sentence encoder. Offline it leaves the reason instead, so that the other tasks go on."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    folder = job.outputs["encoder"]
    try:
        fetch_encoder(job.settings["name"], folder)
    except EncoderUnavailable as error:
        folder.mkdir()
        write_document(folder / "about.json", {"reason": str(error)})
