import pytest
from lsprotocol import types

from tests.support import agent

BUDGET_KEYS = {
    "max_output_lines",
    "max_output_bytes",
    "on_overflow",
    "head_lines",
    "tail_lines",
    "summary_lines",
    "eager_instructions",
    "per_tool",
}
CUSTOM = "custom_tools:\n  - name: lint\n    command: ruff\n"


def offered(editor, text, name="a.md"):
    items = editor.open(name, text).completions().values()
    return {item.label for item in items if item.kind != types.CompletionItemKind.Snippet}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (agent("context_budget:\n  ‸\n"), BUDGET_KEYS),
        (agent("context_budget:\n  hea‸\n  tail_lines: 4\n"), BUDGET_KEYS - {"tail_lines"}),
        (agent("context_budget: {head_lines: 1, ‸\n"), BUDGET_KEYS - {"head_lines"}),
        (agent("context_budget:\n  ‸\n").replace("\n", "\r\n"), BUDGET_KEYS),
        ("---\nname: a\nabbyfile:\n  context_budget:\n    ‸", BUDGET_KEYS),
        (agent("context_budget:\n  on_overflow: ‸\n"), {"head-tail", "spill", "passthrough"}),
        (agent("context_budget:\n  eager_instructions: t‸\n"), {"true", "false"}),
        (agent("return_contract:\n  fields:\n    - name: a\n      ‸\n"), {"description"}),
        (agent(tools="Read, Bash, Grep, G‸"), {"Write", "Edit", "Glob"}),
        (
            "---\nname: a\nabbyfile:\n  tools: [Read, Bash, Grep, ‸\n---\n",
            {"Write", "Edit", "Glob"},
        ),
        (agent("description: |\n  ‸\n"), set()),
        (agent("# ‸\n"), set()),
        (agent("context_budget:\n  unknown:\n    ‸\n"), set()),
        (agent() + "context_budget:\n  ‸", set()),
        (agent().replace("---\n\n---", "---\n‸\n---"), set()),
        (agent().replace("Bash\n---", "Bash\n‸---"), set()),
    ],
)
def test_offers_what_fits_the_place(editor, text, expected):
    assert offered(editor, text) == expected


def test_per_tool_offers_the_agents_own_tools_though_other_lines_are_broken(editor):
    block = CUSTOM + "description: a: b\ncontext_budget:\n  per_tool:\n    read_file: {}\n    r‸\n"
    assert offered(editor, agent(block)) == {"run_command", "lint"}


def test_a_tool_has_only_the_keys_that_apply_to_it(editor):
    keys = offered(editor, agent("context_budget:\n  per_tool:\n    run_command:\n      ‸\n"))
    assert {"inline_large", "head_lines"} <= keys
    assert not {"summary_lines", "per_tool", "eager_instructions"} & keys


def test_config_and_manifest_have_their_own_keys(editor):
    config = offered(editor, "context_budget:\n  ‸\n", ".abbyfile/a/config.yaml")
    assert config == BUDGET_KEYS - {"per_tool"}
    manifest = offered(editor, "agents:\n  a:\n    path: a.md\n    ‸\n", "Abbyfile")
    assert manifest == {"version", "dependencies", "binary"}


def test_helps_before_the_file_is_recognisable_as_an_agent(editor):
    assert "abbyfile" in offered(editor, "---\nname: a\n‸\n---\n")
    assert "name" in offered(editor, "---\n‸", "agents/b.md")
    assert offered(editor, "---\ntitle: A post\n‸\n---\n", "post.md") == set()
    assert offered(editor, "---\nname: a\n‸\n---\n", "SKILL.md") == set()


def test_a_key_comes_with_its_meaning_and_default(editor):
    item = editor.open("a.md", agent("context_budget:\n  ‸\n")).completions()["max_output_bytes"]
    assert "Default: `262144` (256 KB)" in item.documentation.value


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("  he‸", "head_lines", "  head_lines: "),
        ("  he‸ad_line: 5 # why", "head_lines", "  head_lines: 5 # why"),
        ("  on_overflow:‸", "spill", "  on_overflow: spill"),
        ('  on_overflow: "s‸"', "spill", '  on_overflow: "spill"'),
        ("  on_overflow: ‸# why", "spill", "  on_overflow: spill # why"),
        ("  on_overflow: head-‸ # 🚀", "head-tail", "  on_overflow: head-tail # 🚀"),
    ],
)
def test_replaces_the_word_alone(editor, typed, label, result):
    file = editor.open("a.md", agent(f"context_budget:\n{typed}\n"))
    file.complete(label)
    assert file.text == agent(f"context_budget:\n{result}\n")


def test_a_space_opens_the_list_for_values_only(editor):
    assert editor.open("a.md", agent("context_budget:\n  ‸\n")).completions(" ") == {}
    assert "Bash" in editor.open("b.md", agent(tools="Read, ‸")).completions(" ")


@pytest.mark.parametrize("label", ["agent, one block", "agent, two blocks"])
def test_a_new_agent_is_clean(editor, label):
    file = editor.open("Code Review.md", "ag‸\n")
    file.complete(label)
    assert file.text.startswith("---\nname: Code-Review\n")
    assert file.diagnostics == []
    assert file.symbols()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", agent("‸\n")),
        ("a.md", "---\nname: a\nabbyfile:\n  tools: [Bash]\n  ‸\n---\n"),
        ("a.md", agent("context_budget:\n  ‸\n")),
        (".abbyfile/a/config.yaml", "‸"),
    ],
)
def test_every_block_snippet_is_clean(editor, name, text):
    file = editor.open(name, text)
    labels = [label for label in file.completions() if label.endswith(" block")]
    assert labels
    for label in labels:
        file.change(text)
        file.complete(label)
        assert set(file.rules) <= {"missing-file"}, file.text


def test_a_client_without_snippets_gets_plain_indented_text(start_editor):
    editor = start_editor(types.ClientCapabilities())
    file = editor.open("a.md", agent("context_budget:\n  ‸\n").replace("\n", "\r\n"))
    file.complete("per_tool block")
    assert "  per_tool:\r\n    run_command:\r\n      " in file.text
    assert "$" not in file.text
    assert [each.name for each in file.symbols()][:3] == ["name", "tools", "context_budget"]


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("tools:\n    -‸", "Read", "tools:\n    - Read"),
        ("custom_tools:\n  -‸", "name", "custom_tools:\n  - name: "),
        ("custom_tools:\n  -‸", "input_schema block", "  - input_schema:\n      type: object"),
    ],
)
def test_an_item_keeps_apart_from_its_dash(editor, typed, label, result):
    file = editor.open("a.md", f"---\nname: a\nabbyfile:\n  {typed}\n---\n")
    file.complete(label)
    assert file.text.endswith(f"{result}\n---\n")


@pytest.mark.parametrize("typed", ["‸", "re‸"])
def test_per_tool_offers_the_tools_of_its_own_line(editor, typed):
    block = "abbyfile: {tools: [Read], context_budget: {per_tool: {" + typed + "}}}"
    assert offered(editor, f"---\nname: a\n{block}\n---\n") == {"read_file"}


@pytest.mark.parametrize(("snippets", "mode"), [(True, 2), (False, 1)])
def test_says_who_indents_a_block(start_editor, snippets, mode):
    both = types.ClientCompletionItemInsertTextModeOptions(list(types.InsertTextMode))
    item = types.ClientCompletionItemOptions(
        snippets, documentation_format=[types.MarkupKind.PlainText], insert_text_mode_support=both
    )
    completion = types.CompletionClientCapabilities(completion_item=item)
    client = types.TextDocumentClientCapabilities(completion=completion)
    editor = start_editor(types.ClientCapabilities(text_document=client))
    items = editor.open("a.md", agent("context_budget:\n  ‸\n")).completions()
    assert items["per_tool block"].insert_text_mode == mode


NUMBERS = [
    ("a.md", agent("context_budget:\n  max_output_lines: ‸\n"), " "),
    ("a.md", agent("context_budget:\n  max_output_bytes: ‸\n"), " "),
    (".abbyfile/a/config.yaml", "tool_timeout: ‸\n", " "),
    (".codex/config.toml", "tool_output_token_limit = ‸\n", " "),
    (".claude/settings.json", '{"env": {"MAX_MCP_OUTPUT_TOKENS": "‸"}}', '"'),
]


@pytest.mark.parametrize(("name", "text", "trigger"), NUMBERS)
def test_no_list_can_replace_a_typed_number(editor, name, text, trigger):
    file = editor.open(name, text)
    assert file.completions(trigger) == {}
    assert file.completions() and file.asks_again
    file.change(text.replace("‸", "2‸"))
    assert file.completions() == {}


def test_a_space_after_a_finished_value_opens_no_list(editor):
    assert editor.open("a.md", agent(tools="Read ‸")).completions(" ") == {}


@pytest.mark.parametrize("binary", ["true", "false"])
@pytest.mark.parametrize("label", ["agent, one block", "agent, two blocks"])
def test_a_new_agent_follows_its_manifest(editor, label, binary):
    entry = f"my_agent: {{path: .claude/agents/x.md, version: 0.1.0, binary: {binary}}}"
    manifest = editor.open("Abbyfile", f'version: "1"\nagents:\n  {entry}\n')
    file = editor.open(".claude/agents/x.md", "‸")
    file.complete(label)
    assert (file.diagnostics, manifest.diagnostics) == ([], [])
    assert ("max_output_lines" in file.text) == (binary == "true")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        (".claude/agents/a.md", ["Claude Code sub-agent"]),
        ("CLAUDE.md", []),
        (".claude/skills/a/SKILL.md", ["Claude Code skill"]),
        ("skills/a/SKILL.md", []),
        (".opencode/agents/a.md", []),
    ],
)
def test_an_empty_file_is_offered_only_what_works_in_its_place(editor, name, labels):
    file = editor.open(name, "‸")
    assert list(file.completions()) == labels
    for label in labels:
        file.complete(label)
        assert file.diagnostics == []


@pytest.mark.parametrize("tools", ["Read, Grep", "Bash", "Glob"])
def test_the_per_tool_block_names_a_tool_of_the_agent(editor, tools):
    file = editor.open("a.md", agent("context_budget:\n  ‸\n", tools=tools))
    file.complete("per_tool block")
    assert file.rules == []
