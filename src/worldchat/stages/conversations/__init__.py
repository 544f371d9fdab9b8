"""The stages of the target `conversations`."""
