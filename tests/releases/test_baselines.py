"""A baseline that an earlier release wrote still covers its findings, however they are worded."""

import json

import pytest

from budgetlint.lint import runner
from budgetlint.lint.file_checker import Request
from tests.releases.record_baselines import FOLDER, write_files

CASES = {
    f"{file.stem}-{case['id']}": case
    for file in sorted(FOLDER.glob("*.jsonl"))
    for case in map(json.loads, file.read_bytes().splitlines())
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_no_recorded_finding_comes_back_as_new(case, project):
    write_files(project, case["files"] | {"baseline.json": json.dumps(case["baseline"])})
    report = runner.check_paths([project], Request(baseline=project / "baseline.json"))
    recorded = {entry["rule"] for entry in case["baseline"]["findings"]}
    new = [found for found in report.diagnostics if found.rule in recorded]
    assert (new, report.failures) == ([], [])
    assert [found for found in report.diagnostics if found.severity == "error"] == []


def test_a_sessions_old_entry_is_not_mistaken_for_a_sub_agents(project):
    entry = {"rule": "over-policy", "about": ["max-startup-tokens"]}
    amounts = {"CLAUDE.md": 900, ".claude/agents/a.md": 800}
    findings = [entry | {"path": path, "amount": amount} for path, amount in amounts.items()]
    files = {
        "CLAUDE.md": "word " * 600,
        ".claude/agents/a.md": "---\nname: a\ndescription: d\n---\nWork.\n",
        "budgetlint.toml": "[policy]\nmax-startup-tokens = 100\n",
        "baseline.json": json.dumps({"budgetlint-baseline": 1, "findings": findings}),
    }
    write_files(project, files)
    report = runner.check_paths([project], Request(baseline=project / "baseline.json"))
    assert (report.diagnostics, report.stale_entries) == ([], [])
