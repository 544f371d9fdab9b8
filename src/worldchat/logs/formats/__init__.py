"""The log formats. Each is a module with a `FORMAT`, as `worldchat.logs.reader` describes."""

FORMATS = {
    "blademistress": "worldchat.logs.formats.blademistress",
    "coreprotect": "worldchat.logs.formats.coreprotect.plugin",
    "discord": "worldchat.logs.formats.discord.export",
    "everquest": "worldchat.logs.formats.everquest",
    "ss13": "worldchat.logs.formats.ss13.server",
    "minecraft": "worldchat.logs.formats.minecraft.server",
    "source": "worldchat.logs.formats.source.server",
    "table": "worldchat.logs.formats.table",
    "patterns": "worldchat.logs.formats.patterns",
}
