"""What the Snakefile needs to plan a run. It loads at every start, so it imports no data library."""
