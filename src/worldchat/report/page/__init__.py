"""The report: one HTML file that opens from disk. Each section is one function and one template."""
