"""The log formats. Each is a module with a `FORMAT`, as `worldchat.logs.reader` describes."""

FORMATS = {
    "table": "worldchat.logs.formats.table",
}
