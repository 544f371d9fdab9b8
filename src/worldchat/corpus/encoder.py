"""The sentence encoder: fetching it once, turning texts into vectors of length 1, and keeping those.

Every other job reads the folder that `fetch_encoder` fills, so no other code of the workflow uses the network.
"""

import atexit
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from worldchat.corpus import ragged
from worldchat.corpus.ragged import find
from worldchat.errors import WorldchatError
from worldchat.results.arrays import read_arrays, write_arrays
from worldchat.results.files import atomic_path, locked, read_document, write_document

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# In order of preference: the quantised network is a quarter of the size, and faster.
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# Longer lines are pasted text or floods, and time grows with length.
_MOST_TOKENS = 64
_BATCH = 8192
# It manages about 500 lines a CPU second. Of a longer chat, only a sample or the latest lines are encoded.
MOST_ENCODED, SAMPLE_ENCODED = 100_000, 20_000
# The modes of sentence-transformers. Their order is part of every checksum.
_POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "first": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean_sqrt_len": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=0, weights=np.arange(len(tokens)) + 1),
    "lasttoken": lambda tokens: tokens[-1],
}


class EncoderUnavailable(WorldchatError):
    """The hub did not deliver. Unlike a wrong name or folder, this may pass by itself."""


def fetch_encoder(name: str | None, folder: Path) -> None:
    """`name` is `text.encoder`: a folder, `owner/model`, `owner/model@revision`, or None for the default."""
    source = _Source(name or DEFAULT_ENCODER)
    # Before the network, so that a cache which holds the network also holds these.
    modules = source.json("modules.json") or [{"type": "Pooling", "path": "1_Pooling"}]
    layers = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
    pooling = _pooling(source.json(f"{layers.get('Pooling')}/config.json") or {}, source.name)
    tokeniser = source.file("tokenizer.json")
    network = next((path for path in _NETWORKS if source.file(path)), None)
    if not tokeniser or not network:
        raise source.failure or _wrong_setting(
            f"{source.name} should hold tokenizer.json and one of {', '.join(_NETWORKS)}. "
            "Name the model's ONNX export."
        )
    files = {"tokenizer.json": tokeniser, "model.onnx": source.file(network)}
    # Networks over 2 GiB keep their weights beside them, under a name that they refer to.
    files[f"{Path(network).name}_data"] = source.file(f"{network}_data")
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(bytes(map([*_POOLINGS].index, pooling)))
    for copy, original in files.items():
        if original:
            with shutil.copyfile(original, folder / copy).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    about = {"name": source.name, "checksum": digest.hexdigest(), "pooling": " ".join(pooling)}
    further = sorted(layers.keys() - {"Transformer", "Pooling", "Normalize"})
    write_document(folder / "about.json", about | {"further_layers": further})


def _pooling(config: dict[str, Any], name: str) -> list[str]:
    """sentence-transformers names one mode, lists several to be joined, or has a flag for each."""
    flags = [key.removeprefix("pooling_mode_") for key in config if "pooling_mode_" in key and config[key]]
    stated = config.get("pooling_mode") or flags or "mean"
    modes = [str(mode).lower().removesuffix("_tokens").removesuffix("_token") for mode in np.ravel(stated)]
    modes = ["first" if mode == "cls" else mode for mode in modes]
    if unknown := set(modes) - set(_POOLINGS):
        raise _wrong_setting(f"{name} pools by {min(unknown)}, which is unknown. Name another model.")
    return modes


def folder_files(name: str | None) -> list[Path]:
    """What is read of the user's own folder."""
    patterns = ("tokenizer.json", "modules.json", "*Pooling/config.json", *_NETWORKS)
    folder = Path(name).expanduser() if name and _is_folder(name) else None
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))] if folder else []


def _is_folder(name: str) -> bool:
    """A mistyped path must not be sent to the hub."""
    return Path(name).expanduser().is_dir() or name.startswith((".", "/", "~")) or name.count("/") != 1


def _wrong_setting(problem: str) -> WorldchatError:
    return WorldchatError(f"Setting `text.encoder`: {problem}")


class _Source:
    """A model's files, in the user's folder or on the Hugging Face Hub."""

    def __init__(self, name: str) -> None:
        self.name, self._folder = name, Path(name).expanduser()
        self.failure: WorldchatError | None = None
        if _is_folder(name) and not self._folder.is_dir():
            raise _wrong_setting(f"{name} is neither a folder nor a name such as {DEFAULT_ENCODER}.")

    def json(self, path: str) -> Any:
        try:
            return json.loads(file.read_bytes()) if (file := self.file(path)) else None
        except ValueError as error:
            raise _wrong_setting(f"the {path} of {self.name} is no JSON ({error}). Copy it again.") from None

    def file(self, path: str) -> Path | None:
        if self._folder.is_dir():
            return self._folder / path if (self._folder / path).is_file() else None
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import errors, hf_hub_download

        model, _, revision = self.name.partition("@")
        revision = revision or (_DEFAULT_REVISION if model == DEFAULT_ENCODER else "main")
        # Asking for a file that it is known to lack would use the network even when the rest is cached.
        if revision == _DEFAULT_REVISION and path not in ("tokenizer.json", _NETWORKS[0]):
            return None
        # After an outage only the cache is asked: what a model has there, it has whole.
        offline = isinstance(self.failure, EncoderUnavailable)
        try:
            return Path(hf_hub_download(model, path, revision=revision, local_files_only=offline))
        except errors.RemoteEntryNotFoundError:
            return None
        # The client lets its transport's errors through, and they share no base class.
        except Exception as error:
            answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            refused = getattr(answer, "status_code", None) in (401, 403, 404)
            if (refused and revision != _DEFAULT_REVISION) or isinstance(error, errors.HFValidationError):
                self.failure = _wrong_setting(
                    f"{self.name} was not found on the Hugging Face Hub. Check its spelling, or run "
                    "`hf auth login` if it is private."
                )
            elif not offline:
                self.failure = EncoderUnavailable(
                    f"The sentence encoder {model} could not be downloaded ({type(error).__name__}). "
                    f"To bring it by hand, run `hf download {model} tokenizer.json {_NETWORKS[0]} "
                    f"--revision {revision} --local-dir encoder` on a machine with a network, copy the "
                    "folder `encoder` here, and set `text.encoder` to it."
                )
            return None


class VectorCache:
    """Numbered folders that never change, each with sorted keys and their vectors. It holds no text.

    Jobs share it, and a later run adds only the vectors of new texts.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shard_keys: list[np.ndarray] = []

    def get(self, keys: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The vectors of sorted, distinct keys. `compute` gets the positions of those not yet stored."""
        if len(self._missing(keys)):
            self._folder.mkdir(parents=True, exist_ok=True)
            # A job that waits here then finds what the other has made.
            with locked(self._folder / "lock"):
                if len(missing := self._missing(keys)):
                    with atomic_path(self._folder / str(len(self._shard_keys))) as folder:
                        write_arrays(folder, {"keys": keys[missing], "vectors": compute(missing)})
                    self._shard_keys.append(keys[missing])
        positions, vectors = [], []
        for number, stored in enumerate(self._shard_keys):
            rows = find(stored, keys)
            if len(held := np.flatnonzero(rows >= 0)):
                positions.append(held)
                vectors.append(read_arrays(self._folder / str(number))[0]["vectors"][rows[held]])
        return np.concatenate(vectors)[np.argsort(np.concatenate(positions))]

    def _missing(self, keys: np.ndarray) -> np.ndarray:
        # Copied, since a mapped array holds a file open, and nightly runs leave hundreds of them.
        while (folder := self._folder / str(len(self._shard_keys))).exists():
            self._shard_keys.append(read_arrays(folder)[0]["keys"].copy())
        missing = np.arange(len(keys))
        for stored in self._shard_keys:
            missing = missing[find(stored, keys[missing]) < 0]
        return missing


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
        tokens = [np.array(text.ids, np.int64) for text in self._tokeniser.encode_batch(list(texts))]
        # Keyed by tokens, spellings that the network cannot tell apart are one text.
        hashes = b"".join(hashlib.blake2b(ids.tobytes(), digest_size=8).digest() for ids in tokens)
        keys, first, inverse = np.unique(np.frombuffer(hashes, "<i8"), return_index=True, return_inverse=True)

        def compute(wanted: np.ndarray) -> np.ndarray:
            # One at a time: a quantised network scales a batch as a whole, so that a vector would change
            # with its neighbours (to a cosine of 0.985 on average). Batches are only a third faster.
            network = self._network
            with ThreadPoolExecutor(self._threads) as pool:
                return np.array([*pool.map(network, [tokens[text] for text in first[wanted]])], np.float16)

        return (self._cache.get(keys, compute) if self._cache else compute(np.arange(len(keys))))[inverse]

    @cached_property
    def _tokeniser(self) -> CompiledTokenizer:
        try:
            tokeniser = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
            tokeniser.padding, tokeniser.truncation = None, Truncation(max_length=_MOST_TOKENS)
            return tokeniser.compile()
        except ValueError as error:
            raise self._unusable("tokenizer.json", error) from None

    @cached_property
    def _network(self) -> Callable[[np.ndarray], np.ndarray]:
        """From a text's tokens to its vector."""
        # ONNX Runtime reports its use to its makers unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        from onnxruntime import InferenceSession, SessionOptions

        options = SessionOptions()
        options.intra_op_num_threads = 1
        try:
            session = InferenceSession(self._folder / "model.onnx", options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise self._unusable("ONNX file", error) from None
        makers: dict[str, Callable[[np.ndarray], np.ndarray]]
        makers = {"input_ids": np.asarray, "attention_mask": np.ones_like, "token_type_ids": np.zeros_like}
        inputs = [given.name for given in session.get_inputs()]
        if unknown := set(inputs) - set(makers):
            raise self._unusable("ONNX file", f"no sentence encoder asks for {min(unknown)}")
        # The text's vector if the network pools by itself, else each token's.
        output = max(session.get_outputs(), key=lambda made: made.name == "sentence_embedding").name
        if output != "sentence_embedding" and (further := self._about.get("further_layers")):
            raise self._unusable("ONNX file", f"it lacks the model's {further[0]} layer")

        def vector_of(tokens: np.ndarray) -> np.ndarray:
            vector = session.run([output], {name: makers[name](tokens[None]) for name in inputs})[0][0]
            if vector.ndim == 2:
                vector = np.concatenate([_POOLINGS[mode](vector) for mode in self._about["pooling"].split()])
            return vector / (np.linalg.norm(vector) or 1)

        return vector_of

    def _unusable(self, file: str, reason: object) -> WorldchatError:
        return _wrong_setting(
            f"the {file} of {self.name} cannot be used ({reason}). Copy it again, or name another model."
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
