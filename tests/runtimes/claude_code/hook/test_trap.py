"""The trap for failing commands, in real shells that are started as Claude Code starts them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from budgetlint.enforce.hooks import answer
from budgetlint.runtimes.claude_code.hook import trap
from tests.runtimes.claude_code.events import (
    LOG,
    bash,
    event,
    install_for_user,
    saved_in,
    set_limits,
    tool_event,
)
from tests.support import run, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the trap is not set there")

ERROR = "error: no such column: total\n"
BUILD = LOG + ERROR + LOG + "the last line\n"
REAL = shlex.quote(str(Path(sys.executable).with_name("budget")))


class Shell:
    """Runs commands with their output in a file of Claude Code's, under our trap."""

    def __init__(self, name, home, monkeypatch):
        self.name, self.program, self.starts = name, home / "it's bin/budget", home / "starts"
        self.file = home / f"tmp/claude-{os.getuid()}/project/session/tasks/b1.output"
        self.script = home / "session.sh"
        write(".", {self.file: "", "build.log": BUILD})
        self.set_program(f'exec {REAL} "$@"')
        monkeypatch.setenv("TMPDIR", str(home / "tmp"))
        monkeypatch.setenv("CLAUDE_ENV_FILE", str(self.script))
        monkeypatch.setattr(sys, "argv", [str(self.program), "hook"])

    def set_program(self, script):
        write(
            ".", {self.program: f"#!/bin/sh\necho >> {shlex.quote(str(self.starts))}\n{script}\n"}
        )
        self.program.chmod(0o755)

    def run(self, command, file=None):
        """The exit code, and the text that Claude Code would read."""
        start = event("SessionStart", transcript_path=os.path.abspath("session.jsonl"))
        assert answer(start.encode()) == ""
        script = (
            f"true && {self.script.read_text()}\n: && eval {shlex.quote(command)} && pwd >| cwd"
        )
        file = file or self.file
        file.write_text("")
        with open(file, "ab") as stream:
            ended = subprocess.run([self.name, "-c", script], stdout=stream, stderr=stream)
        return ended.returncode, file.read_text()


@pytest.fixture(params=["bash", "zsh"])
def shell(request, project, home, monkeypatch):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return Shell(request.param, home, monkeypatch)


@pytest.mark.parametrize(("limits", "most"), [({}, 9986), ({"bash": {"maxBytes": 2000}}, 1986)])
def test_a_failure_keeps_its_cause_its_end_and_its_exit_code(shell, limits, most):
    set_limits(".", limits)
    code, text = shell.run("cat build.log; exit 3")
    assert code == 3 and ERROR in text and "the last line" in text
    assert most // 2 < len(text) <= most and saved_in(text) == BUILD


def test_no_python_starts_for_a_success_or_a_short_failure(shell):
    assert shell.run("cat build.log") == (0, BUILD)
    assert shell.run("head -c 11000 build.log; false") == (1, BUILD[:11_000])
    assert shell.run("cat build.log; (exit 4); echo $?") == (0, BUILD + "4\n")
    assert not shell.starts.exists()


def test_the_commands_own_state_does_not_disturb_it(shell):
    setup = "cat build.log; cd /; export PATH=/none HOME=/none PYTHONHOME=/none; set -eu"
    code, text = shell.run(f"{setup}; exit 5")
    assert code == 5 and saved_in(text) == BUILD


@pytest.mark.parametrize(
    "command",
    [
        "set -x; cat build.log; false",
        "set -x; exit 3",
        "exec 7>&1; BASH_XTRACEFD=7; set -x; exit 3",
        "set -eu; echo $unset",
        "cat build.log; kill -TERM $$",
        "set -e; exit 0",
    ],
)
def test_it_adds_no_noise_and_keeps_how_the_shell_ends(shell, command):
    shell.program.unlink()
    hooked = shell.run(command)
    script = f"eval {shlex.quote(command)} && :"
    plain = subprocess.run([shell.name, "-c", script], capture_output=True)
    assert hooked[0] == plain.returncode and "budgetlint" not in hooked[1]


def test_a_users_file_is_never_touched(shell, project):
    code, text = shell.run("cat build.log; exec > mine.log 2>&1; cat build.log; exit 2")
    assert code == 2 and saved_in(text) == BUILD and Path("mine.log").read_text() == BUILD
    assert shell.run("cat build.log; exit 2", project / "other.output") == (2, BUILD)
    file = shlex.quote(str(shell.file))
    assert shell.run(f"cat build.log; ln {file} linked.log; exit 2") == (2, BUILD)
    assert shell.run(f"cat build.log; ln -sf $PWD/mine.log {file}; exit 2") == (2, BUILD)
    assert Path("mine.log").read_text() == BUILD


@pytest.mark.parametrize("script", [None, "echo noise; echo noise >&2; exit 1", "kill -SEGV $$"])
def test_a_missing_or_broken_program_changes_nothing(shell, script):
    shell.set_program(script) if script else shell.program.unlink()
    assert shell.run("cat build.log; exit 3") == (3, BUILD)


def test_a_slow_program_is_ended(shell, monkeypatch, home):
    script = Path(trap.__file__).with_suffix(".sh").read_text()
    write(home, {"trap.sh": script.replace("SECONDS_TO_WAIT=10", "SECONDS_TO_WAIT=1")})
    monkeypatch.setattr(trap, "__file__", str(home / "trap.py"))
    shell.set_program("exec sleep 100000")
    assert shell.run("cat build.log; exit 3") == (3, BUILD)


def test_another_exit_trap_still_runs(shell):
    shell.script.write_text("trap 'echo earlier > trapped' EXIT\n")
    shell.run("false")
    assert Path("trapped").read_text() == "earlier\n"
    assert shell.run("trap 'echo own' EXIT; exit 6") == (6, "own\n")


def test_what_the_user_wants_whole_or_claude_code_takes_for_a_success_stays(shell):
    write(".", {"budgetlint.toml": '[output]\nnever-cut = ["cat ./build.log"]\n'})
    assert shell.run("cat ./build.log; exit 2") == (2, BUILD)
    assert shell.run("BUDGET_UNCUT=1 cat build.log; exit 2") == (2, BUILD)
    assert shell.run("cat build.log; grep -q absent build.log") == (1, BUILD)


def test_a_background_commands_file_stays_whole_whichever_comes_first(shell):
    started = tool_event("Bash", bash("", backgroundOutputPath=str(shell.file))).encode()
    assert shell.run("cat build.log; exit 2")[1] != BUILD
    answer(started)
    assert shell.file.read_text() == BUILD
    shell.file.with_suffix(".output.budgetlint").unlink()
    answer(started)
    assert shell.run("cat build.log; exit 2") == (2, BUILD)


@pytest.mark.parametrize("cap", ["max_output_bytes: 1000", "max_output_lines: 30"])
def test_a_sub_agents_failure_has_its_limit(shell, cap):
    def record(**block):
        return json.dumps({"message": {"content": [block]}}, separators=(",", ":")) + "\n"

    command = "tail -c 5000 build.log; exit 2"
    call = record(type="tool_use", name="Bash", id="1", input={"command": command})
    files = {
        ".claude/agents/a.md": f"---\nname: a\ndescription: d\ncontext_budget: {{{cap}}}\n---\n",
        "session/subagents/agent-1.meta.json": '{"agentType": "a"}',
        "session/subagents/agent-1.jsonl": call,
    }
    write(".", files)
    assert shell.run(f"true; {command}") == (2, BUILD[-5000:])
    text = "Exit code 2\n" + shell.run(command)[1]
    assert saved_in(text) == BUILD[-5000:]
    assert len(text) <= 1000 if "bytes" in cap else len(text.splitlines()) <= 30
    shell.file.with_suffix(".output.budgetlint").unlink()
    answered = call + record(tool_use_id="1")
    write(".", {"session/subagents/agent-1.jsonl": answered, "session.jsonl": call})
    assert shell.run(command) == (2, BUILD[-5000:])


def test_a_preview_shows_a_failure_with_and_without_the_trap(project):
    def preview(*words):
        return run("budget", "preview", "--failed", "--runtime", "claude-code", *words, input=BUILD)

    unhooked = preview()
    assert "[20012 characters truncated]" in unhooked.stdout and "real end" in unhooked.stderr
    install_for_user()
    assert ERROR in (text := preview().stdout) and "the last line" in text
    assert preview("--tool", "Read").returncode == preview("--focus").returncode == 2
