"""How much a line sounds like a description, and the lines that a moderator should read."""
