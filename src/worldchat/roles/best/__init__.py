"""The model called `best`. Before it has learned from any label, it is the starter model."""
