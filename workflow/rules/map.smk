"""Rules of map."""
