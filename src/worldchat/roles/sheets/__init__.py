"""The labelling sheet: what goes on it, where it lies, and how it is read back."""
