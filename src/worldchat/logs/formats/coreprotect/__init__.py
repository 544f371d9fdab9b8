"""The SQLite database of CoreProtect, a plugin for Minecraft servers."""
