"""What a run says of itself, and how it treats pipes, locks and its workers."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from budgetlint.core import files
from budgetlint.lint.file_checker import Request
from budgetlint.lint.runner import check_paths
from tests.support import agent, run, write

TYPOS = agent("context_budget:\n  head_line: 5\n  colour: 5\n  tail_lines: 0\n", tools="Read")
CONFIG = "context_budget:\n  max_output_bytes: 64KB\n"


def test_the_summary_counts_files_by_runtime(project):
    write(project, {"a.md": agent(tools="Read"), ".claude/settings.json": "{}", "b.md": "Notes"})
    assert run("budgetlint").stdout == "Checked 2 files (1 Abbyfile, 1 Claude Code): no problems.\n"


def test_a_named_file_that_is_not_checked_is_named(project):
    write(project, {"a.md": "---\nname: a\nbudget: {}\n---\n", "config.txt": CONFIG})
    result = run("budgetlint", "a.md", "config.txt")
    assert result.stdout == "Checked 0 files: found no budget to check.\n"
    assert [line.split()[1] for line in result.stderr.splitlines()] == ["a.md", "config.txt"]
    assert "`--kind`" in result.stderr
    assert run("budgetlint", "--quiet", "a.md").stderr == ""


def test_a_run_with_an_unreadable_path_does_not_say_no_problems(project):
    write(project, {"a.md": agent(tools="Read")})
    assert run("budgetlint", "a.md", "b.md").stdout.endswith(
        "1 path could not be read or written.\n"
    )


def test_concise(project):
    write(project, {"a.md": TYPOS})
    lines = run("budgetlint", "--format=concise").stdout.splitlines()
    assert lines[0].startswith("a.md:8:3: error[unknown-key]: unknown key `head_line`")
    assert lines[2].startswith("a.md:10:15: warning[zero-ignored]: ")
    assert lines[3:] == ["Checked 1 file (1 Abbyfile): 2 errors, 1 warning (1 fixable with --fix)."]


def test_statistics(project):
    write(project, {"a.md": TYPOS})
    result = run("budgetlint", "--statistics")
    assert result.returncode == 1
    assert result.stdout.splitlines()[:2] == [
        "2  unknown-key   [*] A key that the runtime does not know",
        "1  zero-ignored  [ ] A 0 that means the default, or the base value",
    ]
    first, _ = json.loads(run("budgetlint", "--statistics", "--format=json").stdout)
    assert (first["rule"], first["count"], first["fixable"]) == ("unknown-key", 2, 1)
    assert run("budgetlint", "--statistics", "--format=sarif").returncode == 2


def test_a_walk_passes_over_dangling_links_that_no_manifest_lists(project):
    write(project, {"Abbyfile": 'version: "1"\nagents:\n  a: {path: a.md, version: 1.0.0}\n'})
    for name in ("a.md", "NOTES.md", ".#a.md"):
        (project / name).symlink_to("gone")
    result = run("budgetlint", "--format=json")
    assert [found["rule"] for found in json.loads(result.stdout)] == ["missing-file"]
    assert (result.returncode, result.stderr) == (1, "")
    assert run("budgetlint", "NOTES.md").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "rule"),
    [
        ("<(cat a.md)", "unknown-key"),
        ("--kind agent <(cat a.md)", "unknown-key"),
        ("--fix <(cat a.md)", "unknown-key"),
        ("<(cat ok.md)", "over-policy"),
        ("ok.md --overrides <(cat c.txt)", "invalid-type"),
    ],
)
def test_a_named_pipe_is_read_once(arguments, rule, project):
    write(project, {"a.md": TYPOS, "ok.md": agent(tools="Read"), "c.txt": CONFIG})
    write(project, {"budgetlint.toml": 'exclude = ["old/"]\npolicy = {summary-lines = 1}'})
    result = run("bash", "-c", f"budgetlint --format=concise {arguments}")
    assert (result.returncode, result.stderr) == (1, "")
    assert f"error[{rule}]" in result.stdout


def test_fix_keeps_a_change_made_before_it_had_the_lock(project, monkeypatch):
    write(project, {"c.yaml": CONFIG})
    locked = files.locked

    def after_another_writer(path):
        write(project, {"c.yaml": CONFIG + "  head_lines: 7\n"})
        return locked(path)

    monkeypatch.setattr(files, "locked", after_another_writer)
    assert check_paths([Path("c.yaml")], Request(fixing="write")).fixes == 1
    assert Path("c.yaml").read_text() == CONFIG.replace("64KB", "65536") + "  head_lines: 7\n"


def test_a_fix_that_could_not_be_written_is_not_counted(project):
    write(project, {"c.yaml": CONFIG})
    result = run("bash", "-c", "ulimit -f 0; budgetlint --fix c.yaml")
    assert result.returncode == 2
    assert "error[invalid-type]" in result.stdout
    assert "1 fixed" not in result.stdout
    assert Path("c.yaml").read_text() == CONFIG


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(ending, project):
    script = """
import os, time
from budgetlint.core.workers import in_processes
def prepare():
    return lambda task: (os.write(1, b"x"), time.sleep(100))
if __name__ == "__main__":
    list(in_processes(prepare, [1, 2], 2))
"""
    write(project, {"parent.py": script})
    with subprocess.Popen([sys.executable, "parent.py"], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b"xx"
        os.kill(parent.pid, ending)
        started = time.monotonic()
        assert parent.stdout.read() == b""  # the pipe closes once no worker holds it
        assert time.monotonic() - started < 60
