"""What needs all files together: overlaps, ignored messages, the places of events, and checks."""
