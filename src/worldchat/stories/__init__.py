"""The messages that tell how one event came about."""
