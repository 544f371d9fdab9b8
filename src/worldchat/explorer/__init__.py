"""The local web app that leads from any finding to the chat behind it. It shares the report's templates."""
