"""Which messages belong together. A found conversation's number is the row of its first message."""
