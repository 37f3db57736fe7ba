import pytest

import budgetlint
from tests.support import agent, each_case, run, write

CONFIG = ".abbyfile/a/config.yaml"
SINGLE = "---\nname: a\n{}---\n\nWork.\n".format
BUDGET = "context_budget:\n  {}\n".format
PER_TOOL = "context_budget:\n  per_tool:\n    {}:\n      tail_lines: 5\n".format
CUSTOM = "custom_tools:\n  - name: t\n    command: go\n    {}\n".format
INPUT_SCHEMA = CUSTOM("input_schema: {{properties: {{{}: {{type: string}}}}}}").format

AGENT_FIXES = {
    "key": (
        agent(BUDGET("max_ouput_lines: 500 # why")),
        agent(BUDGET("max_output_lines: 500 # why")),
    ),
    "camel-case": (agent(BUDGET("headLines: 5")), agent(BUDGET("head_lines: 5"))),
    "block-name": (agent("Context-Budget: {}\n"), agent("context_budget: {}\n")),
    "value": (agent(BUDGET("on_overflow: 'head_tail'")), agent(BUDGET("on_overflow: 'head-tail'"))),
    "size": (agent(BUDGET("max_output_bytes: 256KB")), agent(BUDGET("max_output_bytes: 262144"))),
    "quoted-number": (agent(BUDGET('head_lines: "50"')), agent(BUDGET("head_lines: 50"))),
    "grouped": (agent(BUDGET("head_lines: 1,000")), agent(BUDGET("head_lines: 1000"))),
    "mcp-name": (agent(PER_TOOL("Bash")), agent(PER_TOOL("run_command"))),
    "tool-case": (agent(tools="Read, bash"), agent(tools="Read, Bash")),
    "tool-comma": (agent(tools="Read Bash"), agent(tools="Read, Bash")),
    "tool-list": (agent(tools="[Read, Bash]"), agent(tools='"Read, Bash"')),
    "colon": (
        agent("description: Use when: it fails\n"),
        agent('description: "Use when: it fails"\n'),
    ),
    "hash": (
        agent("description: Fix #12 now # why\n"),
        agent('description: "Fix #12 now" # why\n'),
    ),
    "tag": (agent("description: !urgent work\n"), agent('description: "!urgent work"\n')),
    "bom": ("\ufeff" + agent(), agent()),
    "memory": (agent(first_block="memory: false\n"), agent(first_block="memory: null\n")),
    "to-block-2": (
        agent(first_block=BUDGET("head_lines: 5 # why")),
        agent(BUDGET("head_lines: 5 # why")),
    ),
    "indent": (
        agent("context_budget:\nhead_lines: 5\ntail_lines: 6\n"),
        agent("context_budget:\n  head_lines: 5\n  tail_lines: 6\n"),
    ),
    "indent-a-tool": (
        agent(BUDGET("per_tool:\n  run_command:\n    tail_lines: 5")),
        agent(PER_TOOL("run_command")),
    ),
    "outdent": (
        agent(BUDGET("head_lines: 5\n  return_contract:\n    fields: []")),
        agent(BUDGET("head_lines: 5") + "return_contract:\n  fields: []\n"),
    ),
    "under-abbyfile": (
        SINGLE("context_budget:\n  head_lines: 5\nabbyfile:\n  tools: [Read]\n"),
        SINGLE("abbyfile:\n  tools: [Read]\n  context_budget:\n    head_lines: 5\n"),
    ),
    "new-abbyfile": (
        SINGLE("tools: Read, Grep\ncontext_budget:\n  head_lines: 5\n"),
        SINGLE(
            "tools: Read, Grep\nabbyfile:\n  tools: [Read, Grep]\n"
            "  context_budget:\n    head_lines: 5\n"
        ),
    ),
    "tag-in-brackets": (
        agent("description: [beta] Runs tests\n"),
        agent('description: "[beta] Runs tests"\n'),
    ),
    "quoted-word": (
        agent("description: 'Flaky' tests # why\n"),
        agent("description: \"'Flaky' tests\" # why\n"),
    ),
    "number-as-key": (
        agent(INPUT_SCHEMA("404")),
        agent(INPUT_SCHEMA('"404"')),
    ),
    "unopened-block": (
        "---\nname: a\n---\ncontext_budget: {}\n---\nWork.\n\n---\n",
        "---\nname: a\n---\n---\ncontext_budget: {}\n---\nWork.\n\n---\n",
    ),
    "rule-in-description": (
        SINGLE("description: |\n  one\n  ---\nabbyfile: {}\n"),
        SINGLE("description: |\n  one\n  ----\nabbyfile: {}\n"),
    ),
    "rule-lines": (
        SINGLE("abbyfile: {}\n") + "---\nText\n---\n",
        SINGLE("abbyfile: {}\n") + "----\nText\n----\n",
    ),
}
CONFIG_FIXES = {
    "days": ("memory_limits:\n  ttl: 3d\n", "memory_limits:\n  ttl: 72h\n"),
    "dotted": ("context_budget.head_lines: 5\n", "context_budget:\n  head_lines: 5\n"),
    "dotted-twice": (
        "context_budget.head_lines: 5\ncontext_budget.tail_lines: 6\n",
        "context_budget:\n  head_lines: 5\n  tail_lines: 6\n",
    ),
}
UNSAFE = {
    *("tool-case", "tool-comma", "tool-list", "memory", "new-abbyfile"),
    *("unopened-block", "rule-in-description", "rule-lines"),
}
UNCLEAR = {
    "another-unit": agent(BUDGET("max_output_tokens: 500")),
    "either-cap": agent(BUDGET("max_output: 500")),
    "both-spellings": agent(BUDGET("head_lines: 5\n  head_line: 6")),
    "another-word": agent(BUDGET("on_overflow: truncate")),
    "octal": agent(BUDGET("head_lines: 050")),
    "lines-in-kb": agent(BUDGET("max_output_lines: 2KB")),
    "two-keys-on-a-line": agent("context_budget: head_lines: 5\n"),
    "maybe-a-comment": agent("description: Runs tests #todo\n"),
    "both-blocks": agent(BUDGET("head_lines: 5"), first_block=BUDGET("head_lines: 6")),
    "cap-of-a-custom-tool": agent(CUSTOM("max_output_lines: 5")),
    "description-of-a-block": agent("return_contract:\n  description: A verdict\n"),
    "foreign-tool": SINGLE("tools: Read, WebFetch\nabbyfile: {}\n"),
    "tool-twice": agent(tools="Read, read_file"),
    "colon-and-hash": agent("description: Use when: asked in #general\n"),
    "rule-in-an-argument": agent(CUSTOM("args:\n      - |\n        a\n        ---\n        b")),
    "indented-example": SINGLE("abbyfile: {}\n") + "\n    ---\n    name: b\n    ---\n",
    "after-the-end": agent("...\n" + BUDGET("head_lines: 5")),
    "second-document": agent("--- # budget\n" + BUDGET("head_lines: 5")),
    "between-blocks": agent().replace("---\n\n---", "---\nsandbox: {}\n---"),
    "fenced-example": SINGLE("abbyfile: {}\n") + "```\n---\nname: b\n---\n```\n",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", [*AGENT_FIXES, *CONFIG_FIXES])
def test_a_fix_changes_no_other_byte(name, newline, project):
    path = "a.md" if name in AGENT_FIXES else CONFIG
    bad, good = (text.replace("\n", newline) for text in (AGENT_FIXES | CONFIG_FIXES)[name])
    assert budgetlint.fix_text(bad, path) == (bad if name in UNSAFE else good)
    assert budgetlint.fix_text(bad, path, unsafe_fixes=True) == good
    assert [found for found in budgetlint.lint_text(good, path) if found.severity != "info"] == []


@pytest.mark.parametrize("name", UNCLEAR)
def test_no_fix_where_the_intent_is_unclear(name, project):
    findings = budgetlint.lint_text(UNCLEAR[name], kind="agent")
    assert [found.fix for found in findings if found.severity != "info"] == [None]


def test_two_fixes_never_give_one_name(project):
    assert budgetlint.fix_text(agent(tools="read, read_file"), unsafe_fixes=True) == agent(
        tools="Read, read_file"
    )


def test_a_hidden_rule_still_guards_a_fix(project):
    write(project, {"a.md": agent(BUDGET("head_line: 5\n  headLines: 6"))})
    run("budgetlint", "--fix", "--select", "unknown-key")
    assert (project / "a.md").read_text() == agent(BUDGET("head_lines: 5\n  headLines: 6"))


@each_case("lint", lambda case: case["findings"] and len(case["files"]) == 1)
def test_fixes_settle(case, project):
    ((path, text),) = case["files"].items()
    once = budgetlint.fix_text(text, path, unsafe_fixes=True)
    assert budgetlint.fix_text(once, path, unsafe_fixes=True) == once


def test_diff_changes_nothing_and_git_applies_it(project):
    bad, good = (text.replace("\n", "\r\n") for text in AGENT_FIXES["size"])
    write(project, {"a.md": bad})
    result = run("budgetlint", "--diff", input=b"")
    assert result.returncode == 1
    assert (project / "a.md").read_bytes() == bad.encode()
    assert run("git", "apply", input=result.stdout).returncode == 0
    assert (project / "a.md").read_bytes() == good.encode()


def test_fix_keeps_the_mode_and_a_symlink(project):
    bad, good = AGENT_FIXES["size"]
    write(project, {"real.txt": bad})
    (project / "real.txt").chmod(0o640)
    (project / "a.md").symlink_to("real.txt")
    result = run("budgetlint", "--fix", "a.md")
    assert (result.returncode, "1 fixed" in result.stdout) == (0, True)
    assert (project / "a.md").is_symlink()
    assert (project / "real.txt").read_text() == good
    assert (project / "real.txt").stat().st_mode & 0o777 == 0o640


def test_fixed_standard_input_goes_to_standard_output(project):
    bad, good = AGENT_FIXES["size"]
    assert run("budgetlint", "--fix", "--stdin-filename", "a.md", input=bad).stdout == good
    assert run("budgetlint", "--fix", "-", input=b"\xff notes").stdout == b"\xff notes"


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("max_lines: 5", "Did you mean `max_output_lines`?"),
        ("max_output_lines: -1", "or 0 for no line cap"),
        ("per_tool: {read_file: {max_output_bytes: none}}", "`on_overflow: passthrough`"),
    ],
)
def test_a_fault_without_a_fix_has_a_fitting_remedy(line, remedy, project):
    (found,) = budgetlint.lint_text(agent(BUDGET(line), tools="Read"))
    assert remedy in found.message


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            ".codex/config.toml",
            "[features]\n# agreed\n# with ops\ntool_output_token_limit = 5\napps = true\n",
            "# agreed\n# with ops\ntool_output_token_limit = 5\n\n[features]\napps = true\n",
        ),
        (
            "opencode.jsonc",
            '{\n  "compaction": {\n    // agreed\n    "max_lines": 5\n  }\n}\n',
            '{\n  "tool_output": {\n    // agreed\n    "max_lines": 5\n  }\n}\n',
        ),
        (
            "a.md",
            agent("# agreed\nhead_lines: 5\ncontext_budget:\n  tail_lines: 3\n"),
            agent("context_budget:\n  tail_lines: 3\n  # agreed\n  head_lines: 5\n"),
        ),
        (
            ".abbyfile/a/config.yaml",
            "# My overrides\nhead_lines: 5\ncontext_budget:\n  tail_lines: 3\n",
            "# My overrides\ncontext_budget:\n  tail_lines: 3\n  head_lines: 5\n",
        ),
    ],
)
def test_the_comment_above_a_key_moves_with_it(project, path, before, after, newline):
    fixed = budgetlint.fix_text(before.replace("\n", newline), path, unsafe_fixes=True)
    assert fixed == after.replace("\n", newline)
