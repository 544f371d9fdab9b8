"""The stages of detection and forensics, from the split to the tables."""
