"""Caches Ward's tree over the segments, so that `clusters` and `regions` only cut it."""

import logging

from worldchat.corpus.messages import Messages
from worldchat.corpus.words import Words
from worldchat.regions.segments import NothingToMap
from worldchat.regions.tree import grow_tree
from worldchat.results.arrays import write_arrays
from worldchat.stages.job import Job

log = logging.getLogger("worldchat")


def run(job: Job) -> None:
    messages, words = Messages.load(job.inputs["messages"]), Words.load(job.inputs["words"])
    try:
        tree = grow_tree(messages, words, **job.settings, threads=job.threads)
    except NothingToMap as reason:
        write_arrays(job.outputs["tree"], {}, {"reason": str(reason)})
        return
    for world in sorted(set(job.settings["worlds"]) - set(messages.worlds)):
        log.warning("`map.worlds` names %r, but no message is from that world.", world)
    arrays = {"cells": tree.segments.cells, "merges": tree.merges}
    write_arrays(job.outputs["tree"], arrays, {"reason": None, "square": tree.segments.square})
