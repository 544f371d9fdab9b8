"""Rules of players."""
