"""The stages of the world map."""
