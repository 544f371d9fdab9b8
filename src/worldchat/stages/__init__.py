"""A module for each task, with a function for each rule: it reads files, calls the library and writes files."""
