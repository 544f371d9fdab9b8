"""The versions that a result depends on."""

import platform
from importlib import metadata

from worldchat import __version__

_PACKAGES = ("snakemake", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "matplotlib")


def versions() -> dict[str, str]:
    own = {"worldchat": __version__, "python": platform.python_version()}
    return own | {package: metadata.version(package) for package in _PACKAGES}
