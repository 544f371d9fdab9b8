"""The kinds of file that hold a table, all read as named columns with line numbers."""
