"""Opens the mock model's port inside the sandbox, and then becomes the given command.

python listen.py DESCRIPTOR PORT COMMAND...

The sandbox has a network of its own. The listening socket goes out through the descriptor, so the
test can answer on it, and nothing else outside can be reached.
"""

import os
import socket
import sys

if __name__ == "__main__":
    descriptor, port, *command = sys.argv[1:]
    with (
        socket.create_server(("127.0.0.1", int(port))) as listener,
        socket.socket(fileno=int(descriptor)) as channel,
    ):
        socket.send_fds(channel, [b"."], [listener.fileno()])
    os.execv(command[0], command)
