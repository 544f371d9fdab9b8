"""How good a ranking or a grouping is, and how sure that figure is."""
