"""Options, suppression comments, and an agent with its config.yaml."""

import pytest

import budgetlint
from budgetlint.lint.file_checker import Request
from budgetlint.lint.runner import check_paths
from tests.support import agent, run, write

ZERO = agent("context_budget:\n  tail_lines: 0\n", tools="Read")
CONFIG = ".abbyfile/a/config.yaml"


def faults(files, **options):
    write(".", files)
    found = budgetlint.lint_paths(".", **options)
    return [(f.path, f.line, f.rule, f.severity) for f in found if f.severity != "info"]


@pytest.mark.parametrize(
    "options",
    [
        'exclude = ["bots/"]',
        'ignore = ["zero-ignored"]',
        'select = ["unknown-key"]',
        '[per-file-ignores]\n"bots/*.md" = ["zero-ignored"]',
        '\ufeff[severity]\r\nzero-ignored = "info"\r\n',
    ],
)
def test_an_option_quiets_a_finding(options, project):
    assert faults({"bots/a.md": ZERO}) == [("bots/a.md", 8, "zero-ignored", "warning")]
    assert faults({"budgetlint.toml": options}) == []


def test_the_nearest_options_apply(project):
    files = {
        "pyproject.toml": '[tool.budgetlint.severity]\nzero-ignored = "error"\n',
        "a.md": ZERO,
        "lax/budgetlint.toml": "",
        "lax/a.md": ZERO,
        "other/pyproject.toml": "not even TOML",
        "other/a.md": ZERO,
    }
    assert [severity for *_, severity in faults(files)] == ["error", "warning", "error"]


def test_an_excluded_file_stays_so_when_named(project):
    write(project, {"budgetlint.toml": 'exclude = ["a.md"]', "a.md": ZERO})
    assert (
        run("budgetlint", "--strict", "a.md").stdout
        == "Checked 0 files: found no budget to check.\n"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("\nexlude = []", "budgetlint.toml:2: unknown key `exlude`. Write `exclude`"),
        ('\nignore = ["zero-ignord"]', "budgetlint.toml:2: there is no rule `zero-ignord`"),
        ('[policy]\nmax-output-bytes = "many"', "budgetlint.toml:2: `max-output-bytes` must be"),
        ("\n\nexclude = = 1", "budgetlint.toml:3: this is not valid TOML"),
    ],
)
def test_faulty_options_are_refused(options, message, project):
    write(project, {"budgetlint.toml": options, "a.md": ZERO})
    result = run("budgetlint")
    assert result.returncode == 2
    assert message in result.stderr


def test_strict_select_and_ignore(project):
    write(project, {"a.md": ZERO})
    flags = [[], ["--strict"], ["--strict", "--ignore=zero-ignored"], ["--select=nope"]]
    assert [run("budgetlint", *words).returncode for words in flags] == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("options", "select", "ignore", "reported"),
    [
        ("", "", "", "AB"),
        ('select = ["A"]', "", "", "A"),
        ('select = ["A"]', "B", "", "B"),
        ('select = ["A", "B"]\nignore = ["A"]', "", "", "B"),
        ('select = ["A", "B"]\nper-file-ignores = {"a.md" = ["A"]}', "", "", "B"),
        ('ignore = ["A"]', "A", "", "A"),
        ('per-file-ignores = {"a.md" = ["A"]}', "A", "", "A"),
        ('ignore = ["A"]', "", "B", ""),
        ('select = ["A", "B"]', "", "A", "B"),
        ("", "AB", "A", "B"),
    ],
)
def test_precedence(options, select, ignore, reported, project):
    names = {"A": "unknown-key", "B": "zero-ignored"}
    text = agent("context_budget:\n  colour: 1\n  tail_lines: 0\n", tools="Read")
    write(project, {"a.md": text, "budgetlint.toml": options.translate(str.maketrans(names))})
    request = Request([names[each] for each in select], [names[each] for each in ignore])
    found = check_paths([project], request).diagnostics
    assert [each.rule for each in found] == [names[each] for each in reported]


def test_extend_merges_tables_adds_to_lists_and_keeps_patterns_in_the_project(project):
    files = {
        "shared/base.toml": 'exclude = ["/old"]\n[policy]\nsummary-lines = 5\nmax-output-bytes = 1',
        "shared/team.toml": 'extend = "base.toml"\nignore = ["zero-ignored"]',
        "app/pyproject.toml": '[tool.budgetlint]\nextend = "../shared/team.toml"\n'
        'ignore = ["no-effect"]\npolicy = {max-output-bytes = 999999}',
        "app/a.md": ZERO,
        "app/old/a.md": ZERO,
    }
    write(project, files)
    (found,) = budgetlint.lint_paths("app")
    assert (found.path, "`summary-lines` of 5" in found.message) == ("app/a.md", True)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            '\nextend = "budgetlint.toml"',
            "b.toml:2: circular `extend`: budgetlint.toml -> b.toml -> budget",
        ),
        ('\nextend = "./b.toml"', "b.toml:2: circular `extend`"),
        ('\nextend = "gone.toml"', "b.toml:2: cannot extend `gone.toml`: No such file"),
        ('\nextend = "."', "b.toml:2: cannot extend `.`: Not a regular file"),
        ('\nextend = "a\\u0000"', "b.toml:2: cannot extend"),
        ('\nextend = "pyproject.toml"', "b.toml:2: .* has no `.tool.budgetlint.`"),
        ('\nignore = ["nope"]', "b.toml:2: there is no rule `nope`"),
    ],
)
def test_a_faulty_extend_is_an_error_with_its_place(other, message, project):
    with pytest.raises(budgetlint.BudgetError, match=message):
        faults({"budgetlint.toml": 'extend = "b.toml"', "b.toml": other, "pyproject.toml": ""})


def test_options_in_both_files_of_a_folder_are_an_error_unless_one_extends_the_other(project):
    files = {"pyproject.toml": '[tool.budgetlint.severity]\nzero-ignored = "error"\n', "a.md": ZERO}
    with pytest.raises(budgetlint.BudgetError, match=r"pyproject\.toml is not read"):
        faults({**files, "budgetlint.toml": ""})
    ((*_, severity),) = faults({"budgetlint.toml": 'extend = "pyproject.toml"'})
    assert severity == "error"


def test_extra_tools_are_known(project):
    files = {"a.md": agent("context_budget:\n  per_tool:\n    github_search: {head_lines: 5}\n")}
    assert faults(files) == [("a.md", 9, "unknown-tool", "error")]
    assert faults({"budgetlint.toml": 'extra-tools = ["github_*"]'}) == []


@pytest.mark.parametrize(
    ("block", "rules"),
    [
        ("  # budgetlint: ignore[zero-ignored]\n  # why\n  tail_lines: 0", []),
        (
            "  tail_lines: 0 # why #budgetlint:ignore[zero-ignored, no-effect]",
            ["unused-suppression"],
        ),
        ("  tail_lines: 0 # budgetlint: ignore", ["zero-ignored", "unused-suppression"]),
        ("  head_lines: 5\ndescription: 'a # budgetlint: ignore[no-effect] b'", []),
    ],
)
def test_suppressions(block, rules, project):
    text = agent(f"context_budget:\n{block}\n") + "# budgetlint: ignore[no-effect]\n"
    assert [rule for _, _, rule, _ in faults({"a.md": text})] == rules


def test_an_agent_with_its_config(project):
    own = "per_tool:\n    run_command: {head_lines: 5, inline_large: true}"
    files = {
        "a.md": agent(f"context_budget:\n  {own}\n"),
        CONFIG: "context_budget:\n  head_lines: 9\n  max_output_lines: 20\n  max_output_bytes: 0\n",
    }
    assert faults(files) == []
    assert faults(files, overrides=CONFIG) == [
        (CONFIG, 3, "preview-exceeds-cap", "warning"),
        (CONFIG, 4, "inline-large-cap", "warning"),
        ("a.md", 9, "preview-exceeds-cap", "warning"),
        ("a.md", 9, "shadowed-override", "warning"),
    ]


def test_home_is_not_read_unasked(project, home):
    write(home, {CONFIG: "context_budget:\n  max_output_lines: 5\n"})
    assert faults({"a.md": agent()}) == []


def test_nothing_in_an_excluded_place_can_fail_the_run(project):
    options = 'exclude = ["old/", "gone.md"]'
    write(project, {"budgetlint.toml": options, "old/budgetlint.toml": "[", "old/a.md": agent()})
    (project / "gone.md").symlink_to("absent")
    result = run("budgetlint")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "header", "remedy"),
    [
        ("pyproject.toml", "[tool.budget-lint.policy]\n", "Write `[tool.budgetlint"),
        ("pyproject.toml", "[tools.budgetlint.policy]\n", "Write `[tool.budgetlint"),
        ("pyproject.toml", "[tool.Budgetlnt.policy]\n", "Write `[tool.budgetlint"),
        ("pyproject.toml", '[tool."budgetlint.policy"]\n', "Write `[tool.budgetlint.policy]`"),
        ("pyproject.toml", "[budgetlint.policy]\n", "Write `[tool.budgetlint"),
        ("pyproject.toml", "[tool.budgetlint]\n[policy]\n", "Write `[tool.budgetlint.policy]`"),
        ("pyproject.toml", "[project]\r[tool.budgetlint.policy]\r", "Save it with LF"),
        (".budgetlint.toml", "[policy]\n", "Rename it to `budgetlint.toml`"),
        ("budgetlint.toml.txt", "[policy]\n", "Rename it to `budgetlint.toml`"),
    ],
)
def test_a_policy_that_would_not_apply_is_an_error(name, header, remedy, project):
    write(project, {name: header + "max-output-bytes = 4096\n", "opencode.json": "{}"})
    result = run("budgetlint")
    assert result.returncode == 2
    assert name in result.stderr
    assert remedy in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        '[tool.poetry.dependencies]\nbudgetlint = {version = "*", extras = ["s3"]}',
        '[tool.other.policy]\nstrategies = ["a"]',
        "[tool.other.policy]\nnot TOML",
    ],
)
def test_other_tools_tables_are_left_alone(text, project):
    write(project, {"pyproject.toml": text, "opencode.json": "{}"})
    assert run("budgetlint").returncode == 0
