"""The example lines that come with worldchat."""

from functools import cache
from pathlib import Path


@cache
def built_in_lines(name: str) -> list[str]:
    """Those of a built-in description, or of `ordinary` talk."""
    lines = Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
