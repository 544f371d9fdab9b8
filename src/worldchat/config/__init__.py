"""Typed settings, checked once before any job runs."""
