"""Rules of experiments."""
