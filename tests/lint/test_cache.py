"""The linter prints the same with its cache as without."""

import contextlib
import io
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from budgetlint.cli.budgetlint import main
from budgetlint.core import cache
from budgetlint.core.inputs import Inputs
from budgetlint.lint import runner
from budgetlint.lint.linter import Linter
from tests.support import agent, let_files_age, run, write

GOOD = agent("context_budget:\n  head_lines: 11\n", tools="Read")
BAD = agent("context_budget:\n  head_lines: -1\n", tools="Read")
SUBAGENT = "---\nname: s\ndescription: d\n{}---\nWork.\n"
SKILL = "---\nname: k\ndescription: " + "word " * 40 + "\n---\n"

# Each file's possible texts. Most decide the findings of another file too.
TEXTS = {
    "a.md": [GOOD, BAD, "Prose"],
    "sub/a.md": [GOOD, BAD],
    "sub/listed.txt": [GOOD, BAD],
    "Abbyfile": ["version: '1'\nagents:\n  a:\n    path: sub/listed.txt\n", "agents: {}\n"],
    "budgetlint.toml": [
        'exclude = ["sub"]',
        "[policy]\nmax-startup-tokens = 50",
        "[policy]\nmax-output-bytes = 50",
        'ignore = ["invalid-value"]',
        'extend = "base.toml"',
    ],
    "base.toml": ["[policy]\nmax-startup-tokens = 50", ""],
    ".gitignore": ["sub/", "a.md", "rules/\nnotes.txt"],
    ".git/info/exclude": ["a.md", ""],
    "CLAUDE.md": ["@notes.txt", "Short", "word " * 20_000],
    "notes.txt": ["word " * 500, "word", "word " * 30_000, "@sub/deep.mdx"],
    "sub/deep.mdx": ["word", ""],
    "sub/CLAUDE.md": ["Short", "word " * 9_000],
    "GEMINI.md": ["@notes.txt", "Short"],
    ".claude/rules/r.md": ["word " * 9_000, "---\npaths: src\n---\n" + "word " * 9_000],
    ".claude/commands/c.md": [SKILL, "Prose"],
    ".agents/skills/k/SKILL.md": [SKILL, "Prose"],
    "plugin/skills/k/SKILL.md": [SKILL, "Prose"],
    "AGENTS.md": ["word " * 100, "word"],
    ".codex/config.toml": ["project_doc_max_bytes = 100", "project_doc_max_bytes = 900"],
    ".claude/agents/s.md": [SUBAGENT.format(line) for line in ("", "maxTurns: x\n")],
    ".claude/skills/k/SKILL.md": [SKILL, "Prose"],
    ".claude/settings.json": [
        '{"skillListingMaxDescChars": 10}',
        '{"skillListingBudgetFraction": 0.001}',
        '{"model": "opus"}',
        '{"bashOutputMaxChars": "x"}',
    ],
    "plugin/agents/s.md": [SUBAGENT.format("allowed-tools: Read\n")],
    "plugin/.claude-plugin/plugin.json": ['{"name": "p"}', '{"agents": ["./other"]}'],
    ".gemini/settings.json": ['{"tools": {"truncateToolOutputThreshold": "x"}}', "{}"],
    "opencode.json": ['{"tool_output": {"max_lines": 0}}', "{}"],
    "app.py": ['agent_config = {"tool_offload": {"threshold_tokens": -1}}', "x = 1"],
}


@pytest.fixture
def lint(monkeypatch):
    """Runs the command in this process, and gives its exit code and all that it prints."""

    def lint(*arguments):
        monkeypatch.setattr(sys, "argv", ["budgetlint", *arguments])
        out, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            return main(), out.getvalue(), errors.getvalue()

    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("gc.set_threshold", lambda threshold: None)
    return lint


@pytest.fixture
def checked(monkeypatch):
    """The names of the files whose checks ran."""
    names, faults = [], Linter.faults

    def spy(self, source, kind):
        names.append(source.path.name)
        return faults(self, source, kind)

    monkeypatch.setattr(Linter, "faults", spy)
    return names


def edit_at_random(project, rng):
    name = rng.choice(list(TEXTS))
    path, before = project / name, None
    if path.exists():
        before = path.stat()
        if rng.random() < 0.15:
            return shutil.rmtree(path.parent) if path.parent != project else path.unlink()
        if rng.random() < 0.15:
            return path.unlink()
    write(project, {name: rng.choice(TEXTS[name])})
    if before:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return None


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_give_the_same_result_with_and_without_the_cache(project, lint, checked, seed):
    rng, outputs = random.Random(seed), set()
    write(project, {name: rng.choice(texts) for name, texts in TEXTS.items()})
    for _ in range(25):
        for _ in range(rng.randint(1, 3)):
            edit_at_random(project, rng)
        let_files_age()
        expected = lint("--no-cache", "--verbose")
        assert lint("--verbose") == expected
        checked.clear()
        assert lint("--verbose") == expected
        assert checked == []
        outputs.add(expected)
    assert len(outputs) > 8


def test_after_an_edit_only_changed_and_faulty_files_are_checked(project, lint, checked):
    write(project, {"a.md": GOOD, "b.md": GOOD, "faulty.md": BAD})
    let_files_age()
    lint()
    write(project, {"b.md": GOOD + "More.\n", "new.md": GOOD})
    checked.clear()
    assert lint()[1].splitlines()[-1].startswith("Checked 4 files")
    assert checked == ["b.md", "faulty.md", "new.md"]


def test_an_edit_of_a_sub_agent_does_not_check_the_others_again(project, lint, checked):
    """The start of a session depends on every sub-agent, but their own checks do not."""
    write(project, {f".claude/agents/{name}.md": SUBAGENT.format("") for name in "ab"})
    let_files_age()
    lint()
    write(project, {".claude/agents/b.md": SUBAGENT.format("maxTurns: 5\n")})
    checked.clear()
    lint()
    assert checked == ["b.md"]


def test_what_worker_processes_read_is_part_of_the_key(project, lint, checked, monkeypatch):
    monkeypatch.setattr(runner, "_pays_for_workers", lambda seconds, files_left: True)
    write(project, {"AGENTS.md": "word " * 100, ".codex/config.toml": "", ".gitignore": ".codex"})
    let_files_age()
    assert "no problems" in lint()[1]
    write(project, {".codex/config.toml": "project_doc_max_bytes = 100"})
    assert "text-cut" in lint()[1]


def test_flags_and_the_working_folder_are_part_of_the_key(project, lint, monkeypatch):
    write(project, {"sub/a.md": BAD})
    let_files_age()
    assert lint(str(project), "--ignore=invalid-value")[0] == 0
    assert lint(str(project), "--format=concise")[1].startswith("sub/a.md")
    monkeypatch.chdir("sub")
    assert lint(str(project), "--format=concise")[1].startswith("a.md")


def test_no_cache_writes_nothing(project, home):
    write(project, {"a.md": BAD})
    run("budgetlint", "--no-cache")
    run("budgetlint", env=os.environ | {"BUDGETLINT_NO_CACHE": "1"})
    assert list(home.iterdir()) == []


def test_a_damaged_unwritable_or_contended_cache_changes_no_result(project):
    write(project, {"a.md": BAD, "b.md": GOOD})
    expected, folder = run("budgetlint", "--no-cache").stdout, Path(cache.results_folder())
    runs = [subprocess.Popen("budgetlint", stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [each.communicate()[0] for each in runs] == [expected] * 4
    entries = list(folder.iterdir())
    assert len(entries) == 2
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"a.md", b"z.md"))
    assert run("budgetlint").stdout == expected
    shutil.rmtree(folder)
    folder.touch()
    result = run("budgetlint")
    assert (result.stdout, result.stderr) == (expected, "")


def test_a_cache_inside_the_checked_folder_still_works(project, lint, checked, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project / "cache"))
    write(project, {"a.md": BAD})
    for _ in range(3):
        let_files_age()
        checked.clear()
        lint()
    assert checked == []


@pytest.mark.parametrize("choice", [0, -1])
def test_checks_learn_nothing_past_the_record_of_inputs(project, lint, monkeypatch, choice):
    """Only the modules that keep the record may ask the system. Others go through a Workspace."""
    write(project, {name: texts[choice] for name, texts in TEXTS.items()})
    write(project, {".gitignore": "", "budgetlint.toml": "[policy]\nmax-startup-tokens = 50"})
    lint("--no-cache")  # loads the modules and the schemas
    records, callers, real_open = [], set(), open

    start = Inputs.__init__

    def spy_on(function):
        def spy(*arguments, **options):
            frame = sys._getframe(1)
            while frame and not frame.f_globals["__name__"].startswith("budgetlint"):
                frame = frame.f_back
            if frame:
                callers.add((frame.f_globals["__name__"], frame.f_code.co_name))
            return function(*arguments, **options)

        return spy

    with monkeypatch.context() as patch:
        for name in ("stat", "lstat", "access", "open", "listdir", "scandir", "readlink"):
            patch.setattr(os, name, spy_on(getattr(os, name)))
        for name in ("builtins.open", "io.open"):
            patch.setattr(name, spy_on(real_open))
        patch.setattr(os._Environ, "__getitem__", spy_on(os._Environ.__getitem__))
        patch.setattr(Inputs, "__init__", lambda self: (records.append(self), start(self))[1])
        assert json.loads(lint("--no-cache", "--format=json")[1])
    allowed = ("cli.", "core.inputs", "core.workspace", "core.walk", "core.cache")
    outside = {
        call
        for call in callers
        if not call[0].startswith(tuple(f"budgetlint.{each}" for each in allowed))
    }
    assert callers
    assert outside == set()
    assert len(records) == 2, "only the walk and the checks keep a record"
