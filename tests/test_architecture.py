"""Runs the runtime that ARCHITECTURE.md shows, in a copy of the package."""

import shutil

from tests.support import ROOT, commit, run, write
from tests.test_docs import BLOCK


def test_the_example_is_a_whole_runtime(project, tmp_path_factory, monkeypatch):
    copy = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / "budgetlint", copy / "budgetlint")
    shutil.copytree(ROOT / "schema", copy / "schema")
    blocks = BLOCK.findall((ROOT / "ARCHITECTURE.md").read_text("utf-8"))
    write(copy, {title: body for _, _, title, body in blocks if title})
    write(copy, {"budgetlint/runtimes/acme/__init__.py": ""})
    (copy / "schema").rename(copy / "budgetlint_schema")
    monkeypatch.setenv("PYTHONPATH", str(copy))

    commit(project, {"acme.json": '{"max_bytes": 5}', "ACME.md": "Be brief."})
    assert "ACME.md" in run("budget", "handshake").stdout
    assert run("budget", "preview", "-q", input="0123456789").stdout == "01234[cut]"
    assert "(saved in acme.json)" in run("budget", "config", "set", "max_bytes", "2KB").stdout
    assert "shadows 8192 [default]" in run("budget", "config", "get", "--show-origin").stdout
    assert 1000 < len(run("budget", "run", "--", "seq", "9999").stdout) <= 2048
    assert run("budget", "diff", "HEAD", "--fail-on", "looser").returncode == 1
    write(project, {"pyproject.toml": "[tool.budgetlint.policy]\nmax-output-bytes = 1000\n"})
    assert "over-policy" in run("budgetlint").stdout
    write(project, {"acme.json": '{"max_bytes": "many"}'})
    assert "invalid-type" in run("budgetlint").stdout
    assert "Acme refuses to start" in run("budget", "config", "get").stderr
