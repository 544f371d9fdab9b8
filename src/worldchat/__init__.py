"""Tells what happened in an online world from what its players said."""

__version__ = "0.1.0"
