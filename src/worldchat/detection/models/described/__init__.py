"""Detection from a few example lines and the chat alone. Nothing here reads an event."""
