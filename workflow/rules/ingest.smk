"""Needs the user's logs, or the simulated world's. Makes the normalised tables."""

CHAT = f"{RESULTS}/normalised/chat.parquet"
EVENTS = f"{RESULTS}/normalised/events.parquet"
