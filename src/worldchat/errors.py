"""The one error that users see."""

from worldchat.wording import printable

ERROR_MARK = "worldchat error: "


class WorldchatError(Exception):
    """A fault in the user's input or settings. Its message names the place and the cure."""

    def __str__(self) -> str:
        return printable(super().__str__(), keep="\n")
