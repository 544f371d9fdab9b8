"""What the logs show with no training: each type of event, and the words around it."""
