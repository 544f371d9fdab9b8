"""Settings of the directory, friends and bot leads."""

from worldchat.config.fields import Section


class Players(Section):
    pass
