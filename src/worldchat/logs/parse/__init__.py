"""Parses each file by itself into cached pieces of finished rows."""
