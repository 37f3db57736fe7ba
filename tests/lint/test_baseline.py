import json

import pytest

import budgetlint
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.lint import runner
from budgetlint.lint.file_checker import Request
from budgetlint_lsp.analysis.checking import Checker
from tests.support import agent, run, write

OLD = agent("context_budget:\n  head_lines: -1\n  tail_line: 5\n", tools="Read")
OPTIONS = 'baseline = "b.json"\n'


def record(files, *arguments):
    write(".", {"budgetlint.toml": OPTIONS} | files)
    result = run("budgetlint", "--write-baseline", "b.json", *arguments)
    assert result.returncode == 0, result.stderr
    return result


def new_findings(files):
    write(".", files)
    return [(found.path, found.rule) for found in budgetlint.lint_paths(".")]


def test_old_findings_pass_and_are_counted(project):
    assert "recorded 2 findings in b.json" in record({"a.md": OLD, "budgetlint.toml": ""}).stdout
    assert run("budgetlint").returncode == 1
    result = run("budgetlint", "--baseline", "b.json", "--strict")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "Checked 1 file (1 Abbyfile): no new problems (2 in the baseline).\n"


@pytest.mark.parametrize(
    "moved",
    [
        OLD.replace("\n", "\r\n"),
        OLD.replace("context_budget:", "# why\n\ncontext_budget:"),
        agent("context_budget:\n    tail_line: 5\n    head_lines:   -1 # old\n", tools="Read"),
        agent("context_budget: {tail_line: 5, head_lines: -1}\n", tools="Read"),
    ],
)
def test_it_survives_moved_lines_and_is_written_the_same(moved, project):
    record({"a.md": OLD})
    before = (project / "b.json").read_bytes()
    assert new_findings({"a.md": moved}) == []
    record({})
    assert (project / "b.json").read_bytes() == before


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"b.md": OLD}, [("b.md", "invalid-value"), ("b.md", "unknown-key")]),
        ({"a.md": OLD.replace("-1", "-2")}, [("a.md", "invalid-value")]),
        ({"a.md": OLD.replace("head_lines", "summary_lines")}, [("a.md", "invalid-value")]),
        (
            {"a.md": OLD.replace("head_lines: -1", "per_tool: {read_file: {head_lines: -1}}")},
            [("a.md", "invalid-value")],
        ),
    ],
)
def test_every_new_finding_gets_through(files, expected, project):
    record({"a.md": OLD})
    assert new_findings(files) == expected


def test_a_key_that_goes_missing_is_not_covered_by_another_one(project):
    name = ".claude/agents/a.md"
    record({name: "---\nname: a\ntools: Read\n---\n"})
    assert new_findings({name: "---\ndescription: d\ntools: Read\n---\n"}) == [
        (name, "missing-key")
    ]


def test_an_entry_covers_one_finding(project):
    record({"a.md": agent(tools="Read, Raed")})
    assert ("a.md", "unknown-tool") in new_findings({"a.md": agent(tools="Read, Raed, Raed")})


@pytest.mark.parametrize(("cap", "is_new"), [(9000, False), (5000, False), (9001, True), (0, True)])
def test_a_breach_may_shrink_but_not_grow(cap, is_new, project):
    text = agent("context_budget:\n  max_output_bytes: 9000\n", tools="Read")
    record({"a.md": text, "budgetlint.toml": OPTIONS + "[policy]\nmax-output-bytes = 4000"})
    found = new_findings({"a.md": text.replace("9000", str(cap))})
    assert (("a.md", "over-policy") in found) == is_new


def test_it_holds_from_any_folder_and_for_unsaved_text(project, monkeypatch):
    record({"bots/a.md": OLD})
    monkeypatch.chdir("bots")
    assert new_findings({}) == []
    assert budgetlint.lint_text(OLD.replace("tools:", "\ntools:"), "a.md") == []


def test_stale_entries_are_named_only_where_the_run_looked(project):
    record({"a.md": OLD, "b.md": OLD, "gone/c.md": OLD})
    write(project, {"a.md": OLD.replace("-1", "1")})
    (project / "gone/c.md").unlink()
    result = run("budgetlint", "--strict")
    assert result.returncode == 0
    assert (
        "stale baseline entry: invalid-value in a.md at `context_budget.head_lines`"
        in result.stderr
    )
    assert "(3 in the baseline, 3 stale in the baseline)" in result.stdout
    assert run("budgetlint", "b.md").stderr == ""
    assert run("budgetlint", "--select=no-effect").stderr == ""


def entries_in(project):
    return json.loads((project / "b.json").read_text())["findings"]


def test_it_follows_a_moved_file_but_not_a_copy(project):
    record({"a.md": OLD})
    (project / "a.md").unlink()
    assert new_findings({"moved/a.md": OLD}) == []
    assert run("budgetlint", "moved/a.md").stderr == ""
    assert Checker(Source(project / "moved/a.md", OLD), Workspace()).findings == []
    assert {path for path, _ in new_findings({"copy.md": OLD})} == {"copy.md"}


def test_a_new_finding_in_a_renamed_file_gets_through(project):
    record({"a.md": OLD})
    (project / "a.md").unlink()
    assert new_findings({"b.md": OLD.replace("Read", "Raed")}) == [("b.md", "unknown-tool")]


@pytest.mark.parametrize("arguments", [(), ("b.json",)])
def test_pruning_drops_stale_entries_follows_moves_and_accepts_nothing(arguments, project):
    record({"a.md": OLD, "b.md": OLD.replace("tail_line", "tail_lines")})
    (project / "a.md").rename("c.md")
    write(project, {"b.md": agent(tools="Raed")})
    result = run("budgetlint", "--prune-baseline", *arguments)
    assert (result.returncode, result.stderr) == (1, "")
    assert "1 pruned from the baseline" in result.stdout
    assert [entry["path"] for entry in entries_in(project)] == ["c.md", "c.md"]
    assert new_findings({}) == [("b.md", "unknown-tool")]


@pytest.mark.parametrize("arguments", [("a.md",), ("--select=unknown-key",)])
def test_pruning_keeps_what_it_did_not_check(arguments, project):
    record({"a.md": OLD, "b.md": OLD})
    before = entries_in(project)
    assert run("budgetlint", *arguments, "--prune-baseline").returncode == 0
    assert entries_in(project) == before


def test_pruning_needs_a_baseline(project):
    result = run("budgetlint", "--prune-baseline")
    assert (result.returncode, "no baseline to prune" in result.stderr) == (2, True)


def test_a_default_that_is_over_may_be_replaced_by_a_lower_value(project):
    record(
        {"a.md": agent(tools="Read"), "budgetlint.toml": OPTIONS + "policy.max-output-bytes = 10"}
    )
    assert new_findings({"a.md": agent("context_budget: {max_output_bytes: 9000}\n", "Read")}) == []


def test_writing_for_some_files_keeps_the_others_entries(project):
    record({"a.md": OLD, "b.md": OLD})
    record({"a.md": agent(tools="Read")}, "a.md")
    entries = json.loads((project / "b.json").read_text())["findings"]
    assert [entry["path"] for entry in entries] == ["b.md", "b.md"]


@pytest.mark.parametrize(
    "text", [None, "", "[]", "<<<<<<< ours", '{"budgetlint-baseline": 1, "findings": [{}]}']
)
def test_a_baseline_that_cannot_be_read_is_an_error_even_with_no_findings(text, project):
    write(project, {"a.md": agent(tools="Read")} | ({} if text is None else {"b.json": text}))
    result = run("budgetlint", "--baseline", "b.json")
    assert result.returncode == 2
    assert "cannot read the baseline b.json" in result.stderr


def test_a_damaged_baseline_is_written_again_only_for_the_whole_project(project):
    record({"a.md": OLD, "b.md": OLD})
    damaged = "<<<<<<< ours\n" + (project / "b.json").read_text()
    write(project, {"b.json": damaged})
    assert run("budgetlint", "--write-baseline", "b.json", "a.md").returncode == 2
    assert (project / "b.json").read_text() == damaged
    assert "recorded 4 findings" in record({}).stdout


def test_another_file_is_never_overwritten(project):
    write(project, {"a.md": OLD})
    assert run("budgetlint", "--write-baseline", "a.md").returncode == 2
    assert (project / "a.md").read_text() == OLD


def test_a_run_that_could_not_read_everything_writes_nothing(project):
    assert run("budgetlint", "--write-baseline", "b.json", "absent.md").returncode == 2
    assert not (project / "b.json").exists()


def test_it_works_across_processes(project, monkeypatch):
    monkeypatch.setattr(runner, "_pays_for_workers", lambda seconds, files_left: True)
    write(project, {f"{number}.md": OLD for number in range(120)})
    runner.check_paths([project], Request(write_baseline=project / "b.json"), parallel=True)
    write(project, {"7.md": OLD.replace("-1", "-2")})
    report = runner.check_paths([project], Request(baseline=project / "b.json"), parallel=True)
    assert [found.path for found in report.diagnostics] == ["7.md"]
    assert (len(report.checked), len(report.baselined), len(report.stale_entries)) == (120, 239, 1)


def test_the_editor_shows_only_new_findings(project):
    record({"a.md": OLD})
    source = Source(project / "a.md", OLD.replace("Read", "Read, Raed"))
    assert [found.rule for found in Checker(source, Workspace()).findings] == ["unknown-tool"]


def test_a_breach_that_grew_names_the_recorded_amount_and_is_not_stale(project):
    options = OPTIONS + "[policy]\nmax-output-bytes = 10"
    record({"budgetlint.toml": options, "opencode.json": '{"tool_output": {"max_bytes": 9000}}'})
    write(project, {"opencode.json": '{"tool_output": {"max_bytes": 9001}}'})
    result = run("budgetlint")
    assert (result.returncode, result.stderr) == (1, "")
    assert "and over the baseline's 9,000" in result.stdout


def test_writing_it_again_keeps_its_line_ends(project):
    record({"a.md": OLD})
    checked_out = (project / "b.json").read_bytes().replace(b"\n", b"\r\n")
    record({"b.json": checked_out})
    assert (project / "b.json").read_bytes() == checked_out


def numbers(last):
    return "".join(f"{number}\n" for number in range(last))


CEILING = {"budgetlint.toml": OPTIONS + "policy.max-startup-tokens = 1000"}
SETTINGS = ".claude/settings.json"


def test_a_start_may_shrink_until_another_file_is_the_largest(project):
    record(CEILING | {"CLAUDE.md": numbers(3000) + "@a.md", "a.md": numbers(2900)})
    write(project, {"CLAUDE.md": numbers(1000) + "@a.md"})
    result = run("budgetlint", "--strict")
    assert (result.returncode, result.stderr) == (0, "")
    assert new_findings({"a.md": numbers(5500)}) == [("a.md", "over-policy")]


def test_each_runtimes_start_has_its_own_amount(project):
    files = {"AGENTS.md": numbers(3000), "CLAUDE.md": "@AGENTS.md", "opencode.json": "{}"}
    record(CEILING | files)
    assert len(entries_in(project)) == 2
    grown = {"opencode.json": '{"instructions": ["more.md"]}', "more.md": "One more rule."}
    assert new_findings(grown) == [("AGENTS.md", "over-policy")]


def test_a_session_that_shrinks_does_not_expose_its_sub_agents(project):
    subagent = {".claude/agents/a.md": "---\nname: a\ndescription: d\n---\n" + "word " * 500}
    record(CEILING | subagent | {"CLAUDE.md": "word " * 3000})
    assert new_findings({"CLAUDE.md": "word " * 500}) == []
    assert run("budgetlint", "--baseline", "b.json").stdout.count("1 in the baseline") == 1


@pytest.mark.parametrize(
    ("before", "after", "passes"), [(None, 20000, True), (90000, None, True), (20000, None, False)]
)
def test_a_limit_and_its_default_are_one_finding(before, after, passes, project):
    def settings(limit):
        return {SETTINGS: json.dumps({"bashOutputMaxChars": limit} if limit else {})}

    record({"budgetlint.toml": OPTIONS + 'policy.max-output-bytes = "16KB"'} | settings(before))
    assert ((SETTINGS, "over-policy") not in new_findings(settings(after))) == passes


def first_version(*entries):
    return {"b.json": json.dumps({"budgetlint-baseline": 1, "findings": entries})}


def test_an_old_baseline_passes_until_the_start_grows_and_pruning_upgrades_it(project):
    entry = {"path": "CLAUDE.md", "rule": "over-policy", "about": ["max-startup-tokens"]}
    write(
        project, CEILING | first_version(entry | {"amount": 2500}) | {"CLAUDE.md": "word " * 2000}
    )
    result = run("budgetlint", "--strict")
    assert (result.returncode, result.stderr) == (0, "")
    assert new_findings({"CLAUDE.md": "word " * 2100}) == [("CLAUDE.md", "over-policy")]
    assert new_findings({"CLAUDE.md": "word " * 2000}) == []
    assert run("budgetlint", "--prune-baseline").returncode == 0
    assert [entry["about"] for entry in entries_in(project)] == [
        ["max-startup-tokens", "claude-code"]
    ]
    assert new_findings({}) == []


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": numbers(1000)},  # under the ceiling at 4 bytes a token
        {"AGENTS.md": numbers(9000)},
        {"opencode.json": "{}", "budgetlint.toml": OPTIONS + "policy.max-output-lines = 9"},
    ],
)
def test_an_old_baseline_hides_what_its_release_missed_and_says_so(files, project):
    write(project, CEILING | files | first_version())
    result = run("budgetlint", "--strict")
    assert result.returncode == 0
    assert "`--prune-baseline` upgrades it" in result.stderr
    assert run("budgetlint", "--prune-baseline").returncode == 0
    assert entries_in(project)
    result = run("budgetlint", "--strict")
    assert (result.returncode, result.stderr) == (0, "")
