"""The SQLite or DuckDB database of CoreProtect, a plugin for Minecraft servers."""
