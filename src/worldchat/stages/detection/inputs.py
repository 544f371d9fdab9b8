"""What the stages of detection read of the corpus."""

from dataclasses import replace

from worldchat.corpus.grids import Grid
from worldchat.corpus.messages import Messages, Texts
from worldchat.corpus.split import Fold, Portion, portions
from worldchat.results.arrays import read_arrays
from worldchat.results.parts import Part
from worldchat.stages.job import Job


def messages_of(job: Job) -> Messages:
    """With the words of the ticket's `tokenisers`, and the roles and the encoder if the job takes them."""
    words = [job.results.words(tokeniser) for tokeniser in job.settings.get("tokenisers", [])]
    messages = Messages.load(job.results.message_arrays, words)
    for roles in job.inputs.get("roles", []):
        messages = replace(messages, extra={"role": read_arrays(roles)[0]["role"]})
    encoder = None
    for folder in job.inputs.get("encoder", []):
        from worldchat.corpus.encoder import Encoder

        encoder = Encoder(folder, job.results.vectors, job.threads)
    return replace(messages, text=Texts(job.results.chat, range(len(messages)), encoder))


def folds_of(job: Job) -> list[Fold]:
    return [Fold(**fold) for fold in job.settings["folds"]]


def portions_of(job: Job) -> list[Portion]:
    folds = folds_of(job)
    return list(
        portions(Part(job.settings["part"], *job.settings["bounds"]), folds, Grid.named(job.settings["grid"]))
    )
