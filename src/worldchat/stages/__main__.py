"""What a rule's shell calls: python -P __main__.py FILES LOG. Each job is a process of its own."""

import atexit
import gc
import importlib
import sys
from pathlib import Path

# Searching the libraries' objects for garbage, as they are imported and at the exit, is a fifth of a short job.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
# The package comes from beside this file. A wheel's neighbours must not shadow those of the rule's environment.
sys.path.insert(0, str(Path(__file__).parents[2]))
importlib.import_module("worldchat")
del sys.path[0]
sys.exit(importlib.import_module("worldchat.stages.runner").main(*sys.argv[1:]))
