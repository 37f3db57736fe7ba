"""A temporary HOME and project, in which a real program runs and so do we."""

import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from tests.agents.isolation import is_isolated
from tests.support import ROOT, write

MCP_STUB = [sys.executable, "-S", str(Path(__file__).with_name("mcp_stub.py"))]


def installed(prefix, pattern):
    """A file of the program that scripts/test-agents.sh put under this npm prefix."""
    folder = Path(os.environ.get("RUNTIMES") or ROOT / ".tools" / "agents", prefix, "node_modules")
    found = sorted(folder.glob(pattern))
    assert found, f"no {pattern} in {folder}: run `make test-agents`"
    return found[0]


class Sandbox:
    """Files are named from its root: `home/...`, `project/...`. `@ROOT@` in a text is the root."""

    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home, self.project = self.root / "home", self.root / "project"
        self.numbers = itertools.count()
        git = {"project/.git/HEAD": "ref: refs/heads/main\n"}
        write(self.root, git)
        for folder in ("home", "tmp", "project/.git/objects", "project/.git/refs"):
            (self.root / folder).mkdir(exist_ok=True)
        self.environ = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(self.home),
            "BUDGETLINT_SYSTEM_ROOT": str(self.root),
            "TMPDIR": str(self.root / "tmp"),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "DO_NOT_TRACK": "1",
        }

    def fill(self, text):
        return text.replace("@ROOT@", str(self.root))

    def portable(self, text):
        """The reverse of `fill`, for a text that is to be recorded."""
        return text.replace(str(self.root), "@ROOT@")

    def write(self, files):
        for name, content in files.items():
            write(self.root, {name: self.fill(content) if isinstance(content, str) else content})

    def stored(self, data):
        name = f"outputs/{next(self.numbers)}"
        write(self.root, {name: data})
        return str(self.root / name)

    def command_printing(self, data, exit_code=0):
        """A shell command that prints these bytes."""
        return f"cat {shlex.quote(self.stored(data))}; exit {exit_code}"

    def stub_returning(self, *texts, **members):
        """The arguments that make the MCP stub return these texts, with `isError` and the like."""
        content = [{"type": "text", "text": text} for text in texts]
        return {"path": self.stored(json.dumps({"content": content, **members}))}

    def enter(self, monkeypatch, cwd="project", env=None):
        """Give our own code, in this process, the folder and variables that a program gets."""
        monkeypatch.chdir(self.folder(cwd))
        for name, value in {"HOME": str(self.home), **(env or {})}.items():
            monkeypatch.setenv(name, self.fill(value))

    def folder(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    @contextlib.contextmanager
    def start(self, command, cwd="project", env=None):
        """A running program, with text pipes. It and its children end with the block."""
        assert is_isolated(), "the real programs run only without a network"
        folder = self.folder(cwd)
        variables = {name: self.fill(value) for name, value in (env or {}).items()}
        with subprocess.Popen(
            [self.fill(str(word)) for word in command],
            cwd=folder,
            env={**self.environ, "PWD": str(folder), **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, command, cwd="project", env=None, timeout=300):
        with self.start(command, cwd, env) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
