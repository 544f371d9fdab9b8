"""Brings an encoder into a folder of ours, from the user's folder or the Hugging Face Hub.

Every other job reads that folder, so this is the only code of the workflow that uses the network.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from worldchat.errors import WorldchatError
from worldchat.results.documents import write_document

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# In order of preference: the quantised network is a quarter of the size, and faster.
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"

Finder = Callable[[str], Path | None]


class EncoderUnavailable(WorldchatError):
    """The hub did not deliver. Unlike a wrong folder, this may pass by itself."""


def fetch_encoder(name: str | None, folder: Path) -> None:
    """`name` is `text.encoder`: a folder, `owner/model`, `owner/model@revision`, or None for the default."""
    name = name or DEFAULT_ENCODER
    find = _in_folder(name) if is_folder(name) else _on_hub(name)
    tokeniser = find("tokenizer.json")
    network = next((path for path in _NETWORKS if find(path)), None)
    if not tokeniser or not network:
        raise WorldchatError(
            f"Setting `text.encoder`: {name} should hold tokenizer.json and one of {', '.join(_NETWORKS)}. "
            "Name the model's ONNX export."
        )
    files = {"tokenizer.json": tokeniser, "model.onnx": find(network)}
    # Networks over 2 GiB keep their weights beside them, under a name that they refer to.
    files[f"{Path(network).name}_data"] = find(f"{network}_data")
    pooling = find(_POOLING)
    first_token = bool(pooling and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(bytes([first_token]))
    for own, source in files.items():
        if source:
            with shutil.copyfile(source, folder / own).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    about = {"name": name, "checksum": digest.hexdigest(), "pooling": "first" if first_token else "mean"}
    write_document(folder / "about.json", about)


def folder_files(name: str | None) -> list[Path]:
    """What is read of the user's own folder."""
    if not name or not is_folder(name):
        return []
    paths = (Path(name).expanduser() / path for path in ("tokenizer.json", _POOLING, *_NETWORKS))
    return [path for path in paths if path.is_file()]


def is_folder(name: str) -> bool:
    """Whether `text.encoder` names a folder. A mistyped path must not be sent to the hub."""
    return Path(name).expanduser().is_dir() or name.startswith((".", "/", "~")) or name.count("/") != 1


def _in_folder(name: str) -> Finder:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        raise WorldchatError(
            f"Setting `text.encoder`: {name} is neither a folder nor a name such as {DEFAULT_ENCODER}."
        )
    return lambda path: folder / path if (folder / path).is_file() else None


def _on_hub(name: str) -> Finder:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    model, _, revision = name.partition("@")
    revision = revision or (_DEFAULT_REVISION if model == DEFAULT_ENCODER else "main")
    # Asking for a file that it is known to lack would need the network even when the rest is cached.
    known = {"tokenizer.json", _NETWORKS[0]} if revision == _DEFAULT_REVISION else None

    def find(path: str) -> Path | None:
        if known and path not in known:
            return None
        try:
            return Path(hf_hub_download(model, path, revision=revision))
        except RemoteEntryNotFoundError:
            return None
        # The client lets its transport's errors through, and they share no base class.
        except Exception as error:
            raise EncoderUnavailable(
                f"The sentence encoder {model} could not be downloaded ({type(error).__name__}). "
                f"To bring it by hand, run `hf download {model} tokenizer.json {_NETWORKS[0]} "
                f"--revision {revision} --local-dir encoder` on a machine with a network, copy the "
                "folder `encoder` here, and set `text.encoder` to it."
            ) from error

    return find
