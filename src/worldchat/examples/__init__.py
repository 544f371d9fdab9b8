"""Public corpora as input tables. Each is an entry in corpora.yaml, and a function that converts it."""
