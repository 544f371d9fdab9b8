"""One module for each rule: `run(job)` reads files, calls the library and writes files."""
