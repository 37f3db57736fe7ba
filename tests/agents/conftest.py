"""Tests against the real Claude Code, Codex, OpenCode and Gemini CLI: `make test-agents`.

With `RECORD=1`, what the programs did replaces the cases under tests/cases/.
"""

import collections
import json
import os
from pathlib import Path

import pytest

from tests.agents.isolation import is_isolated
from tests.agents.sandbox import Sandbox
from tests.support import ROOT


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.external)


@pytest.fixture
def sandbox(tmp_path):
    if not is_isolated():
        pytest.skip("the network is not isolated: run `make test-agents`")
    return Sandbox(tmp_path)


@pytest.fixture(scope="session")
def record():
    """`record(name, case)` keeps a case for tests/cases/NAME.jsonl. A case has an `id`."""
    cases = collections.defaultdict(list)
    yield lambda name, case: cases[name].append(json.dumps(case, separators=(",", ":")) + "\n")
    if os.environ.get("RECORD"):
        for name, lines in cases.items():
            (ROOT / "tests" / "cases" / f"{name}.jsonl").write_text("".join(lines))
