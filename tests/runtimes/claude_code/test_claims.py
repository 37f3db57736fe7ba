"""Each rule that speaks for Claude Code has a check in the real program, and the check fits it."""

import re

import pytest

import budgetlint
from budgetlint.lint.catalogue import all_rules
from tests.agents.claude.claims import CLAIMS, IDS
from tests.support import ROOT, write


def test_each_rule_that_claude_codes_checks_report_has_a_claim():
    sources = (ROOT / "budgetlint/runtimes/claude_code").rglob("*.py")
    code = "".join(path.read_text("utf-8") for path in sources)
    reported = {name.lower().replace("_", "-") for name in re.findall(r"([A-Z0-9_]+)\.at\(", code)}
    assert "moot-limit" in reported
    assert (reported & all_rules().keys()) - {claim.rule for claim in CLAIMS} == set()


def test_each_bad_example_with_claude_codes_files_is_run():
    run = [(claim.rule, claim.files) for claim in CLAIMS]
    left_out = [
        rule.name
        for rule in all_rules().values()
        if any("claude" in name.lower() for name in rule.bad)
        if (rule.name, dict(rule.bad)) not in run
    ]
    assert left_out == [], "add each to tests/agents/claude/claims.py"


@pytest.mark.parametrize("claim", CLAIMS, ids=IDS)
def test_lint_reports_the_claims_rule(project, claim):
    write(project, claim.files)
    assert claim.rule in [finding.rule for finding in budgetlint.lint_paths(project)]
