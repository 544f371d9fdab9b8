"""Turns texts into vectors of length 1, whose dot product says how alike two texts are in meaning."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from worldchat.corpus import ragged
from worldchat.corpus.encoder.cache import VectorCache
from worldchat.corpus.encoder.fetching import DEFAULT_ENCODER, EncoderUnavailable, fetch_encoder
from worldchat.errors import WorldchatError
from worldchat.results.documents import read_document

# Longer lines are pasted text or floods, and time grows with length.
_MOST_TOKENS = 64
_BATCH = 8192


class Encoder:
    """The encoder that `fetch_encoder` put in `folder`. With a `cache`, no text is encoded twice."""

    def __init__(self, folder: Path, cache: Path | None = None, threads: int = 1) -> None:
        self._folder, self._threads = folder, threads
        self._about = read_document(folder / "about.json")
        self.unavailable: str | None = self._about.get("reason")
        """Why the workflow could not download it. `encode` then raises this."""
        self.name: str = self._about.get("name", "")
        self.checksum: str = self._about.get("checksum", "")
        self._cache = VectorCache(cache / self.checksum[:16]) if cache else None

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row of float32 for each text. It depends on that text alone, cached or not."""
        if self.unavailable:
            raise EncoderUnavailable(self.unavailable)
        if not len(texts):
            return self.encode([""])[:0]
        batches = [self._encode(texts[rows]) for rows in ragged.parts(len(texts), _BATCH)]
        return np.concatenate(batches, dtype=np.float32)

    def _encode(self, texts: Sequence[str]) -> np.ndarray:
        tokens = [np.array(own.ids, np.int64) for own in self._tokeniser.encode_batch(list(texts))]
        # Keyed by tokens, spellings that the network cannot tell apart are one text.
        digests = b"".join(hashlib.blake2b(own.tobytes(), digest_size=8).digest() for own in tokens)
        keys, first, inverse = np.unique(
            np.frombuffer(digests, "<i8"), return_index=True, return_inverse=True
        )

        def compute(wanted: np.ndarray) -> np.ndarray:
            # One at a time: a quantised network scales a batch as a whole, so that a vector would change
            # with its neighbours (to a cosine of 0.985 on average). Batches are only a third faster.
            session = self._session
            with ThreadPoolExecutor(self._threads) as pool:
                vectors = pool.map(lambda text: self._vector(session, tokens[text]), first[wanted])
                return np.array([*vectors], np.float16)

        return (self._cache.get(keys, compute) if self._cache else compute(np.arange(len(keys))))[inverse]

    def _vector(self, session: Any, tokens: np.ndarray) -> np.ndarray:
        ids = tokens[None]
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs, output = self._signature
        vector = session.run([output], {name: given[name] for name in inputs})[0][0]
        if vector.ndim == 2:
            vector = vector[0] if self._about["pooling"] == "first" else vector.mean(axis=0)
        return vector / (np.linalg.norm(vector) or 1)

    @cached_property
    def _tokeniser(self) -> CompiledTokenizer:
        try:
            tokeniser = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
            tokeniser.padding, tokeniser.truncation = None, Truncation(max_length=_MOST_TOKENS)
            return tokeniser.compile()
        except ValueError as error:
            raise self._unreadable("tokenizer.json", error) from None

    @cached_property
    def _session(self) -> Any:
        # ONNX Runtime reports its use to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            return onnxruntime.InferenceSession(
                self._folder / "model.onnx", options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no base class
            raise self._unreadable("ONNX file", error) from None

    @cached_property
    def _signature(self) -> tuple[list[str], str]:
        """The network's inputs, and its output: the text's vector if it pools itself, else each token's."""
        inputs = [given.name for given in self._session.get_inputs()]
        if unknown := set(inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
            raise self._unreadable("ONNX file", f"no sentence encoder asks for {min(unknown)}")
        outputs = [made.name for made in self._session.get_outputs()]
        return inputs, "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def _unreadable(self, file: str, reason: object) -> WorldchatError:
        return WorldchatError(
            f"Setting `text.encoder`: the {file} of {self.name} cannot be used ({reason}). "
            "Copy it again, or name another model."
        )


@cache
def open_encoder(name: str | None, fetched: Path | None = None) -> Encoder:
    """For use outside the workflow: a run's copy in `fetched` if it is of this name, else one fetched now.

    Its vectors are kept until the process ends.
    """
    scratch = Path(tempfile.mkdtemp(prefix="worldchat-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    if not (fetched and fetched.exists() and Encoder(fetched).name == (name or DEFAULT_ENCODER)):
        fetch_encoder(name, fetched := scratch / "model")
    return Encoder(fetched, scratch, os.cpu_count() or 1)
