"""Each section is a function from the run to the values of a template."""
