"""Settings of grouping messages into conversations."""

from worldchat.config.fields import Section


class Conversations(Section):
    pass
