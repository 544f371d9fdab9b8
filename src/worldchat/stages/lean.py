"""Spares a job the import of pandas, which Arrow makes just to see whether a value is one of its types."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("this stage runs without pandas", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Arrow remembers that pandas was missing, so this holds only in a job's own process."""
    finder = _NoPandas()
    if getattr(sys.modules["__main__"].__spec__, "name", None) == "worldchat.stages.__main__":
        sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]
