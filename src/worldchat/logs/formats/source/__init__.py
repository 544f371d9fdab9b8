"""Logs of Source engine servers: Team Fortress 2, Counter-Strike: Source, Global Offensive and 2."""
