"""What a rule's shell calls: python -P __main__.py FILES LOG. Each job is a process of its own."""

import importlib
import sys
from pathlib import Path

# The package comes from beside this file. A wheel's neighbours must not shadow those of the rule's environment.
sys.path.insert(0, str(Path(__file__).parents[2]))
importlib.import_module("worldchat")
del sys.path[0]
sys.exit(importlib.import_module("worldchat.stages.runner").main(*sys.argv[1:]))
