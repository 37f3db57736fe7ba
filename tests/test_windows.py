"""What differs on Windows, imitated so that it is checked on every system."""

import io
import json
import shlex
import shutil
import sys
from pathlib import Path

from budgetlint.core.console import guarded
from budgetlint.core.files import cache_folder
from budgetlint.enforce.hooks import install


def test_output_is_utf8_with_line_feeds(monkeypatch):
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n") for _ in range(2))
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "stderr", stderr)

    def command():
        for stream in (sys.stdout, sys.stderr):
            print("é →", file=stream, flush=True)
        return 0

    assert guarded(command) == 0
    assert stdout.buffer.getvalue() == stderr.buffer.getvalue() == "é →\n".encode()


def test_the_cache_folder_has_our_name_once(monkeypatch, home):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setenv("LOCALAPPDATA", str(home))
    assert cache_folder() == home / "budgetlint" / "Cache"


def test_the_hook_finds_a_script_that_is_not_beside_python(monkeypatch, home, project):
    script = Path(shutil.which("budget"))
    monkeypatch.setattr(sys, "executable", str(home / "python.exe"))
    monkeypatch.setenv("PATH", str(home))
    install(".", "local")
    hooks = json.loads((project / ".claude/settings.local.json").read_bytes())["hooks"]
    assert shlex.split(hooks["PostToolUse"][0]["hooks"][0]["command"]) == [
        script.as_posix(),
        "hook",
    ]
