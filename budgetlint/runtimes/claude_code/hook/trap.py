"""Cuts the output of a command that fails, which no event of Claude Code's can change.

Claude Code sends a command's output to a file, and reads that after the command ends. It also runs
the file that CLAUDE_ENV_FILE names before each command. There we note which file the output goes
to, and set a trap on the shell's exit. After a failure, `trap.sh` looks for that file among Claude
Code's own and, if it is long, has the hook replace its text.
"""

from __future__ import annotations

import os
import re
import shlex
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom
from pathlib import Path
from typing import TYPE_CHECKING

from budgetlint.core.errors import BudgetError
from budgetlint.runtimes.claude_code.hook.limits import failure_sizes

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan

# GNU's `stat` and then BSD's, on an open file and with no path, so neither needs /proc. Each
# shell needs its own trick to keep the trap out of a command's `set -x`.
_TRAP = """\
{{ __budgetlint_file=$(command stat -c %d:%i - <&9 || command stat -f %d:%i <&9)
}} 9>&1 2>/dev/null
__budgetlint_exit() {{ {{
  set -- "$?" "${{BASH_EXECUTION_STRING:-${{ZSH_EXECUTION_STRING:-}}}}"
  [ "$1" = 0 ] || [ "${{ZSH_SUBSHELL:-0}}" != 0 ] ||
    {variables} /bin/sh {script} "$1" "$__budgetlint_file" "$2" {arguments} || :
}} </dev/null >/dev/null 2>&1; }}
if [ -n "${{ZSH_VERSION:-}}" ]; then
  emulate zsh +o xtrace -c '__budgetlint_quiet() {{ __budgetlint_exit; }}
    zshexit_functions+=(__budgetlint_quiet)'
elif [ -z "$(trap -p EXIT)" ]; then
  trap '{{ __budgetlint_exit; }} 2>/dev/null >&$((BASH_XTRACEFD=2))' EXIT
fi
"""
_SESSION_VARIABLES = ("HOME", "PATH", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR")
_SUCCEED_WITH_1 = re.compile(r"(?:[ef]?grep|rg|find|diff|test|\[|git diff|git grep) ")
"""After these, Claude Code takes exit code 1 for a success, and sends the usual event."""
_MARK_SUFFIX = ".budgetlint"


def add_trap(project: str, transcript: str, plan: Plan) -> None:
    script = os.environ.get("CLAUDE_ENV_FILE")
    if not script or sys.platform == "win32":
        return
    variables = {name: os.environ[name] for name in _SESSION_VARIABLES if name in os.environ}
    variables["CLAUDE_PROJECT_DIR"] = project
    variables["BUDGETLINT_AGENTS"] = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    temporary = [os.environ.get("CLAUDE_CODE_TMPDIR"), os.environ.get("TMPDIR"), "/tmp"]
    folders = dict.fromkeys(f"{each}/claude-{os.getuid()}" for each in temporary if each)
    longest_whole, _ = failure_sizes(plan)
    text = _TRAP.format(
        variables=" ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()),
        script=shlex.quote(str(Path(__file__).with_suffix(".sh"))),
        arguments=shlex.join([str(longest_whole), os.path.abspath(sys.argv[0]), *folders]),
    )
    with open(script, "a+b") as file:
        file.seek(0)
        if not file.read().endswith(data := os.fsencode(f"\n{text}")):
            file.write(data)


def cut_failure(project: str, plan_in: Callable[[str | None], Plan]) -> None:
    """Replace the text of the file that `trap.sh` names, unless anything is not as expected.

    `plan_in` gives the plan for a type of sub-agent, or for the session.
    """
    from budgetlint.core.output.cache_store import CacheStore
    from budgetlint.core.output.options import OutputOptions, simple_commands
    from budgetlint.core.output.output import FileOutput
    from budgetlint.runtimes.claude_code.hook.calls import agent_running
    from budgetlint.runtimes.claude_code.hook.shaper import HookShaper

    path, identity, status, script, agents = (
        os.environ.get(f"BUDGETLINT_{name}", "")
        for name in ("FILE", "IDENTITY", "STATUS", "SCRIPT", "AGENTS")
    )
    if not path:
        raise BudgetError("this event comes only from the trap on failing commands")
    command = _command_in(script)
    last = [words for words in simple_commands(command) if words][-1:]
    if status == "1" and last and _SUCCEED_WITH_1.match(" ".join([*last[0], ""])):
        return
    plan = plan_in(agent_running(command, agents))
    if plan["fault"] or OutputOptions(*plan["options"]).is_uncut(command):
        return
    with _locked(path) as file:
        before = os.fstat(file.fileno())
        if f"{before.st_dev}:{before.st_ino}" != identity or os.path.lexists(path + _MARK_SUFFIX):
            return
        store = CacheStore(Path(project))
        shaped = HookShaper(plan, store).shape_failure(FileOutput(file), save=True)
        if shaped.failure and (spare := store.in_sandbox(create=True)):
            shaped = HookShaper(plan, spare).shape_failure(FileOutput(file), save=True)
        data = shaped.data if shaped.changed else b""
        # A child of the command may still be writing.
        if data and shaped.uri and os.fstat(file.fileno()).st_size == before.st_size:
            _mark(path, shaped.uri.removeprefix("file://"))
            _replace_text(file, data)


def keep_whole(path: str) -> None:
    """Keep the trap off a background command's file, or undo its work if it came first.

    The shell cannot tell that it runs in the background. The model may read such a file piece by
    piece, and learns its name only after this.
    """
    if sys.platform == "win32":
        return
    with suppress(FileNotFoundError), _locked(path) as file:
        if not os.path.lexists(path + _MARK_SUFFIX):
            _mark(path, "")
        elif whole := _saved_copy(path):
            _replace_text(file, whole.read_bytes())


def _saved_copy(path: str) -> Path | None:
    """The file that the mark names, if it is one of our saved outputs for this project."""
    from budgetlint.core.output.cache_store import project_stores

    named = os.fsdecode(Path(path + _MARK_SUFFIX).read_bytes())
    stores = project_stores(Path(os.environ.get("CLAUDE_PROJECT_DIR", "")))
    return Path(named) if any(store.find(named) for store in stores) else None


def _command_in(script: str) -> str:
    """The model's command, which Claude Code's script runs with its last `eval`."""
    with suppress(ValueError):
        words = shlex.split(script)
        return words[len(words) - words[::-1].index("eval")]
    return ""


@contextmanager
def _locked(path: str) -> Iterator[BufferedRandom]:
    import fcntl

    with open(os.open(path, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK), "r+b") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
            raise FileNotFoundError(path)
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def _mark(path: str, saved_copy: str) -> None:
    with open(path + _MARK_SUFFIX, "xb") as mark:
        mark.write(os.fsencode(saved_copy))


def _replace_text(file: BufferedRandom, data: bytes) -> None:
    """In place, since Claude Code and the command's children hold the file open."""
    file.seek(0)
    file.write(data)
    file.truncate()
