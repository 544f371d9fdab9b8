"""What a rule's shell calls. It hands its job to the fork server if there is one, and else becomes the job.

It imports next to nothing, so that it starts in a hundredth of a second.
"""

import _socket as socket
import marshal
import os
import sys

if __name__ == "__main__":
    server = socket.socket(socket.AF_UNIX)
    try:
        server.connect(os.environ["WORLDCHAT_FORK_SERVER"])
    except (KeyError, OSError):
        os.execv(sys.executable, [sys.executable, "-P", "-m", "worldchat.stages", *sys.argv[1:]])
    server.sendall(marshal.dumps((sys.argv[1:], dict(os.environ))))
    status = server.recv(1)
    sys.exit(status[0] if status else "The job was killed, perhaps for want of memory.")
