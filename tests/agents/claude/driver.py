"""Runs a private copy of the real Claude Code, as a black box, in a bubblewrap sandbox.

The sandbox has no network, and none of this machine's variables, home or /etc. It can write only to
the test's folder, which has the same path inside and outside. The key is a dummy.
Record only sizes and short notices from it, never its prompts or its tools' descriptions.
"""

import contextlib
import json
import socket
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

from tests.agents.claude.model import ClaudeModel, Conversation
from tests.agents.mock_model import Call, Handler
from tests.agents.sandbox import Sandbox, installed
from tests.support import ROOT

PROGRAM = "/opt/claude"
PORT = 8400
TIMEOUT = 600
OFFLINE = {
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
}


def bash(command, **arguments):
    return Call("Bash", {"command": command, **arguments})


class Session(Conversation):
    """The main conversation, and how the program ended."""

    returncode: int
    stdout: str
    stderr: str


class ClaudeSandbox(Sandbox):
    """A `Sandbox` whose programs run in bubblewrap, where its `etc/` is /etc."""

    def __init__(self, root):
        super().__init__(root)
        self.environ["PATH"] = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        self.write({"etc/passwd": "user:x:1000:1000::@ROOT@/home:/bin/bash\n"})

    def write(self, files):
        """A content that is a dictionary is written as JSON."""
        super().write(
            {
                name: json.dumps(content) if isinstance(content, dict) else content
                for name, content in files.items()
            }
        )

    def confined(self, command, cwd, env):
        """The command line that runs `command` in the sandbox."""
        program = installed("claude", "@anthropic-ai/claude-code-linux-*/claude")
        words = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--clearenv"]
        words += ["--uid", "1000", "--gid", "1000"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for folder in ("bin", "lib", "lib64"):
            words += ["--symlink", f"usr/{folder}", f"/{folder}"]
        words += ["--bind", self.root, self.root, "--bind", self.root / "etc", "/etc"]
        for path in ("/usr", "/etc/alternatives", "/etc/ld.so.cache"):
            words += ["--ro-bind-try", path, path]
        for path in (sys.base_prefix, sys.prefix, ROOT):  # Python and our installed commands
            words += ["--ro-bind", path, path]
        words += ["--ro-bind", program, PROGRAM, "--chdir", self.folder(cwd)]
        for name, value in (self.environ | (env or {})).items():
            words += ["--setenv", name, value]
        return [self.fill(str(word)) for word in [*words, *command]]

    @contextlib.contextmanager
    def start(self, command, cwd="project", env=None, pass_fds=()):
        """A running program, with text pipes. The whole sandbox ends with the block."""
        with subprocess.Popen(
            self.confined(command, cwd, env),
            env={"PATH": self.environ["PATH"]},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            pass_fds=pass_fds,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def shell(self, script, cwd="project", env=None):
        """Run shell lines that must succeed, such as `budget hook install`. Gives their output."""
        ended = self.run(["bash", "-ec", script], cwd, env)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    def converse(
        self,
        turns=(),
        *,
        cwd="project",
        env=None,
        flags=(),
        servers=None,
        mode="bypassPermissions",
        model="sonnet",
        prompt="go",
        input_tokens=(10,),
        check=True,
        first_id=0,
    ):
        """One headless prompt. `servers` holds the command of each MCP server, by its name.

        A session that continues another needs a `first_id` above that one's.
        """
        command = [PROGRAM, "-p", prompt, "--model", model, "--permission-mode", mode, *flags]
        if servers:
            listed = {
                name: {"command": each[0], "args": each[1:]} for name, each in servers.items()
            }
            command += ["--mcp-config", json.dumps({"mcpServers": listed})]
        session = Session(turns, input_tokens)
        ours, theirs = socket.socketpair()
        listen = [
            sys.executable,
            "-S",
            Path(__file__).with_name("listen.py"),
            theirs.fileno(),
            PORT,
        ]
        variables = OFFLINE | (env or {})
        with ours, self.start([*listen, *command], cwd, variables, [theirs.fileno()]) as process:
            theirs.close()
            listeners = socket.recv_fds(ours, 1, 1)[1]
            assert listeners, f"the sandbox did not start: {process.stderr.read()}"
            with serving(ClaudeModel(session, first_id), listeners[0]):
                session.stdout, session.stderr = process.communicate(timeout=TIMEOUT)
        session.returncode = process.returncode
        assert session.returncode == 0 or not check, session.stdout + session.stderr
        return session


@contextlib.contextmanager
def serving(model, descriptor):
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.model = socket.socket(fileno=descriptor), model
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
