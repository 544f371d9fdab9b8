"""Models of detection and forensics. A new one is a subclass of `Model`, and a line in `specs.KINDS`."""
