"""The Python interface: pandas or Arrow tables in, pandas tables out."""
