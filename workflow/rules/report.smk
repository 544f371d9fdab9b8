"""Rules of report."""
