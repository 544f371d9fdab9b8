"""A run's results looked up by time and by player: what the report, the explorer and the digest tell."""
