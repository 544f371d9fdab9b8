"""Reads the values in cells: stamps, dates, zones and numbers."""
