"""The model `best`: text models score each message, and a stack weighs those scores around each window."""
