import sys

from worldchat.cli import main

sys.exit(main())
