"""A few conversations with their own small vocabularies, fetched from the normalised chat."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from worldchat.corpus.encoding import number_names
from worldchat.corpus.messages import Messages
from worldchat.corpus.tokenising import tokenise
from worldchat.results.parquet import take_rows
from worldchat.roles.talks import Talks


def fetch_talks(
    chat: Path, messages: Messages, rows: np.ndarray, offsets: np.ndarray, training: np.ndarray
) -> Talks:
    """A channel's number is a feature, so the `training` rows of the chat alone decide it."""
    table = take_rows(chat, rows, ["text", "channel"])
    words = {tokeniser: tokenise(table["text"], tokeniser) for tokeniser in ("words", "chat")}
    channels: dict[str, int] = {}
    number_names(table["channel"].filter(np.isin(rows, training)), channels)
    channel = number_names(table["channel"], channels)
    return Talks(replace(messages[rows], words=words, extra={"channel": channel}), offsets)
