"""The report: one HTML file that opens from disk. Each section is one module and one template."""
