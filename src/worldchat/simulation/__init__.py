"""A seeded, made-up world with known truth, which a run without input reads."""
