"""Readers of every log format, all giving the same two tables."""
