"""One job in a process of its own: python -m worldchat.stages TICKET FILES LOG THREADS."""

import sys

from worldchat.stages.runner import main

sys.exit(main(*sys.argv[1:]))
