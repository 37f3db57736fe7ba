import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

RUNTIME_VARIABLES = (
    *("BASH_MAX_", "MAX_", "DISABLE_", "ENABLE_", "SLASH_", "XDG_", "BUDGET_UNCUT", "CLAUDE"),
    *("OMNICOREAGENT_", "AWS_", "R2_", "CODEX_", "OPENCODE", "GEMINI_"),
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has an empty HOME of its own, and the installed commands on its PATH."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("BUDGETLINT_SYSTEM_ROOT", str(folder / "system"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name in list(os.environ):
        if name.startswith(RUNTIME_VARIABLES):
            monkeypatch.delenv(name)
    return folder


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
