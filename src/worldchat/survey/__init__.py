"""Looks at logs that have no config yet, says what they hold, and writes settings that suit them."""
