"""The stages of the report."""
