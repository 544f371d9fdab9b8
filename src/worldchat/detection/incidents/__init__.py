"""Incidents: neighbouring windows joined into one row that says when, where, who and in which words."""
