"""The sentence encoder: fetching it once, turning texts into vectors, and keeping those."""
