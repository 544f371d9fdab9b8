"""The results folder and what it holds: versioned files that appear whole or not at all."""
