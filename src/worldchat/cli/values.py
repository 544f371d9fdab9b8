"""The kinds of value that options take."""

import argparse
import math

from worldchat.times import microseconds


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"should be a whole number from 1 (it is {text!r})")
    return int(text)


def duration(text: str) -> int:
    try:
        return min(microseconds(text), 2**60)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"should be a number (it is {text!r})")
