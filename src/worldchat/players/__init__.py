"""The yellow pages: who takes which roles, who might get along, and who may be a bot."""
