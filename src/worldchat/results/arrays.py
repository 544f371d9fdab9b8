"""A folder of NumPy arrays with one JSON file: how caches and models are stored. Nothing is pickled."""

import errno
import mmap
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from worldchat.results.files import read_document, write_document

Arrays = dict[str, Any]
_COPIED = 1 << 22
# Bytes. Mapping a smaller array again would cost more time than its memory is worth.
_WORTH_RELEASING = 1 << 26


def write_arrays(
    folder: Path,
    arrays: Mapping[str, np.ndarray],
    about: Mapping[str, Any] | None = None,
    appended: Iterable[str] = (),
) -> None:
    """`appended` names the arrays that `append_arrays` has written there."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        try:
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        except OSError as error:
            # NumPy reports a short write without its cause.
            if error.errno is None:
                raise OSError(errno.ENOSPC, "No space left on device", str(folder)) from error
            raise
    write_document(folder / "about.json", {"arrays": [*appended, *arrays], "about": about or {}})


def append_arrays(folder: Path, pieces: Mapping[str, np.ndarray]) -> None:
    """Adds each piece to the stored array of its name, whose type widens if it has to."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, piece in pieces.items():
        path = folder / f"{name}.npy"
        stored = np.load(path, mmap_mode="r") if path.exists() else piece[:0]
        if not len(stored):
            _append(path, 0, piece)
        elif np.can_cast(piece.dtype, stored.dtype) or not len(piece):
            _append(path, len(stored), piece.astype(stored.dtype, copy=False))
        else:
            path.unlink()
            for start in range(0, len(stored), _COPIED):
                _append(path, start, stored[start : start + _COPIED].astype(np.result_type(stored, piece)))
                release(stored)
            append_arrays(folder, {name: piece})


def _append(path: Path, length: int, piece: np.ndarray) -> None:
    with path.open("r+b" if length else "wb") as file:
        # NumPy pads the header so that the length can grow in place.
        header = {"descr": piece.dtype.str, "fortran_order": False, "shape": (length + len(piece),)}
        np.lib.format.write_array_header_1_0(file, header)
        file.seek(0, os.SEEK_END)
        file.write(np.ascontiguousarray(piece).data)


def read_arrays(folder: Path) -> tuple[Arrays, dict[str, Any]]:
    """Maps the arrays into memory, so that only the parts in use are read."""
    index = read_document(folder / "about.json")
    arrays = {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in index["arrays"]}
    return arrays, index["about"]


def release(*arrays: np.ndarray) -> None:
    """Gives back the memory that reading stored arrays took. They stay usable; others are left alone."""
    for array in arrays:
        source: Any = array
        while isinstance(source, np.ndarray):
            source = source.base
        if isinstance(source, mmap.mmap) and len(source) > _WORTH_RELEASING:
            source.madvise(mmap.MADV_DONTNEED)


def narrow(values: np.ndarray) -> np.ndarray:
    """The same numbers in the smallest type that holds them. Widen them before doing arithmetic."""
    if not values.size:
        return values
    low, high = values.min(), values.max()
    for kind in (np.int8, np.int16, np.int32):
        if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max:
            small = values.astype(kind, copy=False)
            return small if values.dtype.kind != "f" or np.array_equal(small, values) else values
    return values
