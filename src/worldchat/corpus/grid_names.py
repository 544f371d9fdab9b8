"""A grid's name in paths. It stands apart because the Snakefile needs it and must not load NumPy."""


def grid_name(task: str, span: float, square: float | None = None) -> str:
    """Such as detection-4x1800s, detection-30s or forensics-600s."""
    return f"{task}-{f'{square:.15g}x' if square else ''}{span:.15g}s"
