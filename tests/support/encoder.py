"""The real sentence encoder, for the tests that need it."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest

from worldchat.corpus.encoder.fetching import EncoderUnavailable, fetch_encoder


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
