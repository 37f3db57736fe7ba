"""The start, beside what the real Claude Code sent: `RECORD=1 make test-agents` records it."""

import json

import pytest

from tests.agents.sandbox import Sandbox
from tests.runtimes.claude_code.startup.random_starts import (
    lay_out,
    our_start,
    random_start,
    summary,
    texts_of,
)
from tests.support import each_case


@each_case("claude-start")
def test_a_random_project_loads_what_the_real_program_loaded(case, tmp_path_factory, monkeypatch):
    # The folder's name has no `_`, which would be markup in an import with an absolute path.
    sandbox, start = Sandbox(tmp_path_factory.mktemp("c")), random_start(case["seed"])
    lay_out(start, sandbox)
    ours = our_start(sandbox, monkeypatch, start["cwd"])
    assert summary(texts_of(ours, sandbox)) == case["loads"]


@each_case("claude-built-in")
def test_the_built_in_part_has_the_real_size(case, tmp_path, monkeypatch):
    sandbox = Sandbox(tmp_path)
    sandbox.write({"project/.claude/settings.json": json.dumps(case["settings"])})
    assert our_start(sandbox, monkeypatch).built_in.size == pytest.approx(case["bytes"], rel=0.03)
