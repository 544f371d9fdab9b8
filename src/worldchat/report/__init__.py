"""Figures and the page. Nothing else draws."""
