"""The real sentence encoder, for the tests that need it, and a quick one for the others."""

import atexit
import shutil
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from worldchat.corpus.encoder import EncoderUnavailable, fetch_encoder


def encoder_folder():
    """The default encoder, fetched. It is also a valid `text.encoder`. The test is skipped offline."""
    return _fetched() or pytest.skip("the sentence encoder cannot be downloaded")


@cache
def _fetched():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    try:
        fetch_encoder(None, folder)
    except EncoderUnavailable:
        return None
    return folder


class SpellingEncoder:
    """Stands in where meaning does not matter: lines are alike as far as they share words."""

    name = checksum = "spelling"
    unavailable = None

    def __init__(self):
        self.seen = set()

    def encode(self, texts):
        self.seen.update(texts)
        vectors = np.zeros((len(texts), 256))
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.split() or [""]:
                vector[zlib.crc32(word.encode()) % 256] += 1
        return (
            (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)
        )
