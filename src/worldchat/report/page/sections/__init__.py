"""The page's sections, in order.

A section's module has `gather(run, task)`, which returns the values for the template of the same name.
That template may set `findings`, its few plain sentences at the top of the page.
"""

from typing import NamedTuple


class Section(NamedTuple):
    task: str
    title: str
    module: str
    optional: bool = True
    """Whether it is left out, with the task's reason, when the task had nothing to work on."""


SECTIONS = [
    Section("ingest", "The logs", "worldchat.report.page.sections.data", optional=False),
    Section("detection", "Detection", "worldchat.report.page.sections.experiments"),
    Section("forensics", "Forensics", "worldchat.report.page.sections.experiments"),
    Section("map", "Map", "worldchat.report.page.sections.world_map"),
    Section("event_profiles", "Events", "worldchat.report.page.sections.event_profiles"),
    Section("stories", "Stories", "worldchat.report.page.sections.stories"),
    Section("conversations", "Conversations", "worldchat.report.page.sections.conversations"),
    Section("roles", "Roles", "worldchat.report.page.sections.roles"),
    Section("players", "Players", "worldchat.report.page.sections.players"),
    Section("manifest", "Reproduce", "worldchat.report.page.sections.reproduce", optional=False),
]
