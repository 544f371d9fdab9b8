"""The one error that users see."""


class WorldchatError(Exception):
    """A fault in the user's input or settings. Its message names the place and the cure."""
