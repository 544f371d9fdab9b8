"""Settings of a job's process that save time and change no result."""

import contextlib
import gc
import os
import sys
from pathlib import Path
from typing import NamedTuple


def before_imports() -> None:
    # Imports and vocabularies make many objects and no cycles, so frequent collections find nothing.
    gc.set_threshold(200_000, 50, 50)
    # A run starts a hundred jobs, and each would compile the package again.
    sys.dont_write_bytecode = False
    # On AMD's Zen 4, NumPy sorts three times as fast without AVX-512. The names differ among its versions.
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as file:
        processor = file.read(200)
        if "AuthenticAMD" in processor and "cpu family\t: 25" in processor:
            features = "X86_V4 AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"
            os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", features)


def without(*libraries: str) -> None:
    """Arrow imports pandas if it can, which takes as long as a short job. Arrow remembers, so this is final."""
    sys.meta_path.insert(0, _Without(libraries))


class _Without(NamedTuple):
    libraries: tuple[str, ...]

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.libraries:
            raise ModuleNotFoundError(f"This process runs without {name}.", name=name)
