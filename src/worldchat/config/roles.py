"""Settings of labelling activities and roles."""

from worldchat.config.fields import Section


class Roles(Section):
    pass
