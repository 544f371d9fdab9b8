"""Exports of DiscordChatExporter, as JSON or CSV."""
