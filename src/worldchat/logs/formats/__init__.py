"""The log formats. Each is a module with a `FORMAT`, as `worldchat.logs.reader` describes."""

FORMATS = {
    "table": "worldchat.logs.formats.table",
    "blademistress": "worldchat.logs.formats.blademistress",
    "discord": "worldchat.logs.formats.discord.export",
    "everquest": "worldchat.logs.formats.everquest",
    "minecraft": "worldchat.logs.formats.minecraft.server",
    "source": "worldchat.logs.formats.source.server",
    "patterns": "worldchat.logs.formats.patterns",
}
