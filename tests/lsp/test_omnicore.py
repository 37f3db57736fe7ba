import pytest

from tests.support import write

MISSPELT = {
    "a.py": 'run("🚀", agent_config={\n    "tool_offload": {"‸enable": True},\n})\n',
    "a.yaml": "name: 🚀\nagent_config:\n  tool_offload:\n    ‸enable: true\n",
    "a.json": '{"name": "🚀", "agent_config": {"tool_offload": {"‸enable": true}}}\n',
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", MISSPELT)
def test_underlines_and_fixes_a_key(editor, name, newline):
    file = editor.open(name, MISSPELT[name].replace("\n", newline))
    [error] = file.diagnostics
    assert (error.code, file.under(error.range).strip('"')) == ("unknown-key", "enable")
    file.apply(file.actions()[0])
    assert file.text == MISSPELT[name].replace("‸enable", "enabled").replace("\n", newline)
    assert file.diagnostics == []


@pytest.mark.parametrize("name", ["a.py", "a.yaml"])
def test_suppresses_where_there_are_comments(editor, name):
    file = editor.open(name, MISSPELT[name])
    file.apply(file.actions(["quickfix"])[-1])
    assert "    # budgetlint: ignore[unknown-key]\n" in file.text
    assert file.diagnostics == []


@pytest.mark.parametrize(
    ("name", "text", "label", "result"),
    [
        ("a.py", 'agent_config = {"to‸"}', "tool_offload", 'agent_config = {"tool_offload": {}}'),
        ("a.py", "f(agent_config={'tool_offload': {'enabled': ‸}})", "True", "'enabled': True}"),
        ("a.py", "agent_config = {\n  'max_steps': f(1),\n  'me‸'\n}", "memory_config", "g': {}\n"),
        ("a.py", "agent_config = {'a': '(', # (\n'tool_offload': {'enabled': ‸}}", "True", "True}"),
        ("a.yaml", "all:\n  - agent_config:\n      too‸\n", "tool_offload", " tool_offload:\n"),
        ("a.yaml", "agent_config:\n  tool_offload:\n    en‸\nb: 1", "enabled", "enabled: \nb"),
        ("a.yaml", "context_management:\n  mode: ‸\n", "token_budget", "mode: token_budget\n"),
        (
            "a.json",
            '{"agent_config": {"max_steps": 3, "‸"}}',
            "tool_offload",
            '"tool_offload": {}}',
        ),
        (
            "a.json",
            '{"agent_config": {"‸", "max_steps": 3}}',
            "tool_offload",
            '"tool_offload": {},',
        ),
    ],
)
def test_completes_half_typed_text(editor, name, text, label, result):
    file = editor.open(name, text)
    file.complete(label)
    assert result in file.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'agent_config = {"tool_offload": {}}‸\n'),
        ("a.py", 'agent_config = {"tool_offload": {}}\nother = {"‸"}\n'),
        ("a.py", 'agent_config = {"llm": 1, "‸"}\n'),
        ("a.py", 'agent_config = {"tool_offload": {"threshold_bytes": max(1, ‸)}}\n'),
        ("a.yaml", "agent_config:\n  tool_offload: {}\n‸\n"),
        ("a.yaml", "agent_config:\n  tool_offload: {}\nother:\n  a: 1\n  b‸\n"),
    ],
)
def test_offers_nothing_outside_its_own_configs(editor, name, text):
    assert editor.open(name, text).completions() == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "agent_config = {‸}"),
        ("a.yaml", "agent_config:\n  ‸"),
        ("a.json", '{"agent_config": {‸}}'),
    ],
)
def test_every_block_snippet_is_valid(editor, name, text):
    file = editor.open(name, text)
    labels = [label for label in file.completions() if label.endswith(" block")]
    assert len(labels) > 2
    for label in labels:
        file.change(text)
        file.complete(label)
        assert [each for each in file.diagnostics if each.severity == 1] == [], file.text


def test_each_config_of_a_file_has_its_own_values(editor):
    file = editor.open(
        "a.py",
        'a_agent_config = {"tool_offload": {"enabled": False}}\n'
        'b_agent_config = {\n"tool_offload": {"‸enabled": False},\n"enable_subagents": True}\n',
    )
    assert file.hints() == {'"tool_offload": {"enabled": False': "→ true (file, line 4)"}
    assert file.definitions() == [(file.uri, 4)]
    assert "[TOOL RESPONSE OFFLOADED]" in file.hover()


def test_hover_admits_that_code_may_change_a_value(editor):
    file = editor.open("a.py", 'agent_config = {"tool_offload": {"threshold_‸bytes": 3000, **x}}')
    assert "may change the value" in file.hover()
    file.change('agent_config = {"tool_offload": {"threshold_‸bytes": 3000}}')
    assert file.hover().endswith("from file, this line")


def test_previews_a_log_and_saves_nothing(editor, project):
    write(project, {"log": "a few words\n" * 5000})
    file = editor.open("a.yaml", "tool_offload:\n  enabled: true\n")
    preview = editor.command("preview", file.uri, (project / "log").as_uri(), "")
    assert preview["text"].startswith("[TOOL RESPONSE OFFLOADED]")
    assert [path.name for path in project.iterdir()] == ["log"]
