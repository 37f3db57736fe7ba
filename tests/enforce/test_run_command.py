import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from budgetlint.core.budget import Selection
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.output import Output
from budgetlint.enforce import process as process_module
from budgetlint.enforce.shapers import limits_for
from budgetlint.runtimes.registry import open_budget, runtime_names
from tests.core.output.support import budgeted, numbered
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")


def python(code, *options):
    return ["budget", "run", *options, "--", sys.executable, "-uc", "import os, sys, time\n" + code]


def pointer_in(text):
    return re.search(r"[^\s`]*budget spill read [^`\n]*", text)[0]


def saved(result):
    uri = re.search(r"budget spill read (\S+)", result.stdout + result.stderr)[1]
    return run("budget", "spill", "read", uri).stdout


def test_passes_input_arguments_and_exit_code_and_merges_the_output():
    code = "print(input()); print(sys.argv[1:], file=sys.stderr); sys.exit(7)"
    result = run(*python(code), "$HOME", "--", "--tool", "*", input="typed")
    assert result.stdout == "typed\n['$HOME', '--', '--tool', '*']\n"
    assert (result.returncode, result.stderr) == (7, "")


def test_a_failure_is_shaped_and_saved_raw_with_no_agent(home):
    result = run(*python(r"print('\x1b[31mFAIL\x1b[0m\n' * 3000 + '1%\r2%\rdone'); sys.exit(1)"))
    assert result.returncode == 1
    assert result.stdout.startswith("FAIL\n")
    assert "\ndone\n" in result.stdout
    assert saved(result) == "\x1b[31mFAIL\x1b[0m\n" * 3000 + "1%\r2%\rdone\n"
    assert not (home / ".abbyfile").exists()
    pointer = pointer_in(result.stdout)
    assert set(run(*pointer.split()).stdout.split()) == {"FAIL"}


def test_codes_and_frames_use_up_no_budget():
    code = r"print('\x1b[31mFAIL\x1b[0m\n' * 500 + ''.join(f'\r{n}%' for n in range(999)))"
    assert run(*python(code, "--set", "max_output_bytes=3000")).stdout == "FAIL\n" * 500 + "998%\n"


@pytest.mark.parametrize(
    ("strategy", "lines", "spills"),
    [("", 10, True), ("spill", 10, True), ("head-tail", 10, False), ("passthrough", 50, False)],
)
def test_follows_the_agent_but_never_fills_its_memory(project, home, strategy, lines, spills):
    per_tool = ("per_tool:", "  run_command: {max_output_lines: 10}")
    agent = budgeted(f"on_overflow: {strategy}", *per_tool, memory=True)
    write(project, {"a.md": agent, "log": numbered(50)})
    output = run(*python("print(open('log').read(), end='')")).stdout
    assert lines - 2 <= len(output.splitlines()) <= lines
    assert ("budget spill read" in output) == spills
    assert not (home / ".abbyfile").exists()


def test_a_full_disk_costs_only_the_spill(home):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = run(
        *python(r"print('line\n' * 2_000_000 + 'end'); sys.exit(3)"), preexec_fn=limit_files
    )
    assert "line\nend\n" in result.stdout
    assert "budget spill" not in result.stdout
    assert (result.returncode, "File too large" in result.stderr) == (3, True)
    assert [path for path in home.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_forwards_signals_and_still_prints(number):
    code = (
        f"import signal; signal.signal({number}, signal.SIG_DFL); print('started')\n"
        f"os.kill(os.getppid(), {number}); time.sleep(60)"
    )
    result = run(*python(code), preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    assert (result.returncode, result.stdout) == (-number, "started\n")


def test_ctrl_c_reaches_the_command_once():
    def take_the_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.login_tty(os.dup(theirs))

    code = (
        "import signal; seen = []; signal.signal(2, lambda *_: seen.append(1))\n"
        "os.write(0, b'ready')\n"
        "while not seen: time.sleep(0.01)\n"
        "time.sleep(0.3); sys.exit(len(seen))"
    )
    ours, theirs = pty.openpty()
    with subprocess.Popen(python(code), preexec_fn=take_the_terminal) as process:
        assert os.read(ours, 5) == b"ready"
        os.write(ours, b"\x03")
        assert process.wait(60) == 1
    os.close(ours)
    os.close(theirs)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_a_background_child_is_not_waited_for_and_lives_on(project):
    child = "until [ -e returned ]; do sleep 0.05; done; seq 99999 && touch survived"
    result = run("budget", "run", "--", "sh", "-c", f"({child}) & echo started")
    (project / "returned").touch()
    assert (result.returncode, result.stdout) == (0, "started\n")
    assert "background process" in result.stderr
    wait_for((project / "survived").exists)
    pointer = re.search("`(.*)`", result.stderr)[1].split()
    wait_for(lambda: run(*pointer).stdout.endswith("\n99999\n"))
    assert run("budget", "spill", "read", pointer[-1]).stdout == run("seq", "99999").stdout


def test_the_late_output_of_a_failed_command_is_printed_or_saved():
    script = 'exec > >(sleep 1; cat); echo "error: the real cause"; exit 1'
    result = run("budget", "run", "--", "bash", "-c", script)
    if result.stderr:  # a loaded machine may take longer than `run` waits
        pointer = re.search("`(.*)`", result.stderr)[1].split()
        result.stdout = wait_for(lambda: run(*pointer).stdout)
    assert (result.returncode, result.stdout) == (1, "error: the real cause\n")


def test_ctrl_c_stops_the_script_that_called_it(project):
    script = "budget run -- sh -c 'touch started; exec sleep 60'; touch next-step"
    heeds_it = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        ["bash", "-c", script], start_new_session=True, preexec_fn=heeds_it
    ) as shell:
        wait_for((project / "started").exists)
        os.killpg(shell.pid, signal.SIGINT)
    assert (shell.returncode, (project / "next-step").exists()) == (-signal.SIGINT, False)


@pytest.mark.parametrize("name", ["SEGV", "KILL", "PIPE"])
def test_it_dies_of_the_commands_signal_after_it_has_printed_and_saved(name):
    result = run(
        "budget", "run", "--max", "1KB", "--", "sh", "-c", f"seq 999; ulimit -c 0; kill -{name} $$"
    )
    assert result.returncode == -getattr(signal, f"SIG{name}")
    assert saved(result) == run("seq", "999").stdout
    assert len(CacheStore().entries()) == 1


@pytest.mark.parametrize("ending", ["exit 1", "exit 2", "kill -TERM $$"])
def test_any_failure_gets_the_runtimes_lower_cap(ending):
    def size_of(script):
        result = run("budget", "run", "--runtime", "claude-code", "--", "sh", "-c", script)
        return len(result.stdout + result.stderr)

    assert size_of(f"seq 4000; {ending}") <= 10_000 < size_of("seq 4000")


def answer_on_terminal(script, question):
    """All that a terminal shows, when the user types `yes` on seeing the question."""
    ours, theirs = pty.openpty()
    command = ["budget", "run", "--max", "4KB", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        while question not in screen:
            if not select.select([ours], [], [], 60)[0]:
                process.terminate()
                pytest.fail(f"the question was not shown: {screen!r}")
            screen += os.read(ours, 4096)
        os.write(ours, b"yes\n")
        with suppress(OSError):  # how Linux says that the other side is closed
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    return screen.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("question", ["Overwrite? [y/N] ", "Type yes to go on.\n"])
def test_a_question_on_a_terminal_is_seen_once(question):
    script = f"printf 'It exists.\n{question}'; read answer; echo got $answer"
    screen = answer_on_terminal(script, question.strip().encode())
    assert screen == f"It exists.\n{question}yes\ngot yes\n"


def test_a_question_after_long_output_is_seen_and_counts_toward_the_cap():
    screen = answer_on_terminal("seq 9999; printf 'Go on? '; read answer; seq 9999", b"Go on? ")
    assert "\n9999\nGo on? yes\n" in screen
    assert len(screen) <= 4096 + len("yes\n\n")


def test_open_descriptors_are_inherited_and_none_is_added():
    script = "exec 7< <(echo hi); $@ sh -c 'cat <&7; ls /dev/fd/'"
    wrapped = run("bash", "-c", script, "-", "budget", "run", "--").stdout
    assert wrapped.startswith("hi\n")
    assert wrapped == run("bash", "-c", script).stdout


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}])
def test_the_environment_is_the_callers(locale):
    variables = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "LANG": "C", **locale}
    variables["BUDGETLINT_SYSTEM_ROOT"] = os.environ["BUDGETLINT_SYSTEM_ROOT"]
    printed = run("budget", "run", "--", "env", env=variables).stdout
    assert dict(line.split("=", 1) for line in printed.splitlines()) == variables


def test_the_exit_code_survives_an_ignored_sigchld():
    ignore = partial(signal.signal, signal.SIGCHLD, signal.SIG_IGN)
    assert run(*python("sys.exit(5)"), preexec_fn=ignore).returncode == 5


def test_output_outlives_a_sigkill_and_is_otherwise_not_left_behind():
    run(*python("print('short')"))
    assert CacheStore().entries() == []
    with subprocess.Popen(python("print('progress'); input()"), stdin=subprocess.PIPE) as process:
        [entry] = wait_for(lambda: [e for e in CacheStore().entries() if e.size == 9])
        process.kill()
    assert entry.id.startswith("unfinished-")
    assert run("budget", "spill", "tail", entry.id).stdout == "progress\n"


def test_text_before_a_carriage_return_survives_or_is_named():
    assert run(*python(r"print('error: one\rtwo\rthree')")).stdout == "error: one\rtwo\rthree\n"
    result = run(*python(r"print('bolt,40%\rnut,60%')"))
    assert (result.stdout, saved(result)) == ("nut,60%\n", "bolt,40%\rnut,60%\n")


def test_max_needs_no_set_up_and_keeps_the_error(project):
    write(project, {"a.md": budgeted("head_lines: ["), "Abbyfile": "{"})
    script = "seq 3000; echo 'error: no such column'; seq 3000; exit 1"
    focus, fit = (
        run("budget", "run", "--max", "2KB", *mode, "--", "sh", "-c", script)
        for mode in ([], ["--fit"])
    )
    assert (focus.returncode, focus.stderr) == (1, "")
    assert 1900 < len(focus.stdout.encode()) <= 2048
    assert ["no such column" in result.stdout for result in (focus, fit)] == [True, False]


@pytest.mark.parametrize("runtime", runtime_names())
def test_every_runtime_bounds_it_and_the_pointer_works_anywhere(runtime, home):
    script = "seq 300000; echo LAST; exit 1"
    result = run("budget", "run", "--runtime", runtime, "--", "sh", "-c", script, input=b"")
    budget = open_budget(Selection(Path.cwd(), runtime=runtime))
    assert limits_for(budget, budget.tool_name("Bash"), failed=True).holds(Output(result.stdout))
    assert len(result.stdout) < 300_000
    assert b"300000\nLAST\n" in result.stdout
    pointer = pointer_in(result.stdout.decode())
    assert re.fullmatch(r"(\d+\n)+", run(*pointer.split(), cwd=home).stdout)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize(("name", "said"), [("SEGV", "Segmentation fault"), ("PIPE", "")])
def test_a_crash_is_named_as_a_shell_would_name_it(name, said):
    result = run("budget", "run", "--", "sh", "-c", f"ulimit -c 0; kill -{name} $$")
    assert said in result.stderr
    assert bool(result.stderr) == bool(said)


def test_it_fits_the_users_limit_in_the_runtime_that_calls_it(home):
    write(home, {".codex/config.toml": "tool_output_token_limit = 100\n"})
    inside, outside = (
        run("budget", "run", "--", "seq", "9000", env=os.environ | variables)
        for variables in ({"CODEX_THREAD_ID": "1"}, {})
    )
    room = open_budget(Selection(Path.cwd(), runtime="codex")).output_limits("Bash")
    assert len(inside.stdout) <= room.max_bytes < len(outside.stdout)
    assert (inside.stderr, "\n9000\n" in inside.stdout) == ("", True)


def test_the_pointer_works_where_budget_is_not_on_path():
    bare = os.environ | {"PATH": os.defpath}
    result = run(shutil.which("budget"), "run", "--max", "1KB", "--", "seq", "9999", env=bare)
    pointer = pointer_in(result.stdout)
    assert re.fullmatch(r"(\d+\n)+", run("sh", "-c", pointer, env=bare).stdout)


def test_a_cache_that_cannot_be_written_gives_way_to_the_temporary_folder(home, monkeypatch):
    write(home, {".cache": "not a folder", "Library": "", "tmp/empty": ""})
    monkeypatch.setenv("TMPDIR", str(home / "tmp"))
    assert saved(run(*python("print('x\\n' * 9000)"))) == "x\n" * 9000 + "\n"


def test_notes_on_stderr_count_toward_the_cap(project):
    for name in ("one", "two"):
        write(
            project, {f"{name}.md": budgeted("head_lines: 5").replace("name: a", f"name: {name}")}
        )
    result = run("budget", "run", "--set", "max_output_bytes=600", "--", "seq", "9999")
    assert result.stderr
    assert len((result.stdout + result.stderr).encode()) <= 600


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        (["no-such-program"], 127, "command not found"),
        (["echo a | cat"], 127, "no shell is used"),
        (["CI=1", "true"], 127, "no shell is used"),
        (["./script"], 126, "name its interpreter"),
        ([""], 2, "name the command"),
        (["./"], 126, "Permission denied"),
        ([], 2, "name the command"),
    ],
)
def test_a_command_that_cannot_start(project, command, code, message):
    write(project, {"script": "echo hello\n"})
    (project / "script").chmod(0o755)
    result = run("budget", "run", "--", *command)
    assert (result.returncode, message in result.stderr) == (code, True)


def test_on_windows_a_command_is_found_by_any_of_its_extensions(project, monkeypatch):
    write(project, {"tool.cmd": "#!/bin/sh\necho $1\n"})
    (project / "tool.cmd").chmod(0o755)
    monkeypatch.setattr(process_module, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("shutil.which", lambda name: f"./{name}.cmd")
    chunks = []
    assert process_module.run_process(["tool", "test"], chunks.append).exit_code == 0
    assert chunks == [b"test\n"]


def test_a_mistyped_tool_gets_a_warning(project):
    write(project, {"a.md": budgeted("head_lines: 5")})
    assert "Did you mean `run_command`" in run(*python("", "--tool", "run_comand")).stderr


def test_among_several_agents_it_says_that_none_applies_and_its_spill_is_found(project):
    for name in ("one", "two"):
        run("budget", "init", name)
    result = run("budget", "run", "--", sys.executable, "-c", "print('x\\n' * 9000)")
    assert "going on without an agent" in result.stderr
    assert "-a: `one` or `two`" in result.stderr
    assert "Bash-" in run("budget", "spill", "list").stdout
    assert "removed 1 output" in run("budget", "spill", "gc", "--max-size", "1").stdout
