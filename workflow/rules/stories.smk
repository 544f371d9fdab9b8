"""Rules of stories."""
