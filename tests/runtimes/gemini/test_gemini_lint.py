import json

import pytest

from budgetlint.core.file_type import Context
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import kind_of
from tests.support import run, write

FILE = ".gemini/settings.json"


def findings(project, content):
    write(project, {FILE: content if isinstance(content, str | bytes) else json.dumps(content)})
    workspace = Workspace()
    source = workspace.read(project / FILE)
    return list(kind_of(source, workspace).check(source, Context(workspace, {})))


def threshold(value):
    return {"tools": {"truncateToolOutputThreshold": value}}


def agent(**override):
    return {"agents": {"overrides": {"helper": override}}}


@pytest.mark.parametrize(
    "content",
    [
        {},
        '// why\r\n{"tools": {"truncateToolOutputThreshold": 16000 /* chars */}}\r\n',
        threshold("150"),
        threshold("$LIMIT"),
        threshold("${LIMIT:-150}"),
        {"model": "gemini-2.5-pro", "theme": "x", "contextFileName": "AGENTS.md"},
        {"model": {"maxSessionTurns": -1, "summarizeToolOutput": {"run_shell_command": {}}}},
        {"mcpServers": {"a": {"env": {"maxSessionTurns": "1"}}}},
        agent(enabled=True, runConfig={"maxTurns": 5, "maxTimeMinutes": 2}),
    ],
)
def test_sound_settings_and_others_keys_get_silence(project, content):
    assert findings(project, content) == []


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        ("\ufeff{}", "syntax-error", "byte order mark, so Gemini CLI refuses to start"),
        ('{"a": 1,}', "syntax-error", "refuses to start"),
        ("", "syntax-error", "refuses to start"),
        ("[]", "invalid-type", "refuses to start"),
        ("{}".encode("utf-16"), "not-utf8", "UTF-8"),
        ({"maxSessionTurns": 5}, "misplaced-key", "under `model`"),
        ({"tools.truncateToolOutputThreshold": 5}, "misplaced-key", "under `tools`"),
        ({"tools": {"truncateToolOutputTreshold": 5}}, "unknown-key", "ignores it"),
        ({"tools": {"truncateToolOutputLines": 5}}, "unknown-key", "no longer read"),
        ({"model": {"chatCompression": {}}}, "unknown-key", "model.compressionThreshold"),
        ({"contextManagement": {"enabled": True}}, "misplaced-key", "experimental"),
        (agent(maxTurns=3), "misplaced-key", "runConfig.maxTurns"),
        ({"tools": []}, "invalid-type", "drops what any weaker file sets"),
        (threshold("40k"), "invalid-type", "no limit"),
        (threshold(True), "invalid-type", "taken as 1"),
        (threshold(None), "invalid-type", "the default"),
        (threshold(0), "clamped-value", "65,536 bytes"),
        (threshold(65536), "clamped-value", "65,536 bytes"),
        (threshold(0.8), "invalid-value", "whole number"),
        (threshold(9) | {"experimental": {"generalistProfile": True}}, "no-effect", "pipeline"),
        ({"model": {"compressionThreshold": 0}}, "zero-not-off", "0.5"),
        ({"model": {"compressionThreshold": 70}}, "invalid-value", "write 0.7"),
        ({"model": {"compressionThreshold": -1}}, "invalid-value", "every request"),
        ({"model": {"maxSessionTurns": 0}}, "zero-not-off", "Write -1"),
        (agent(runConfig={"maxTurns": -1}), "zero-not-off", "at once"),
        ({"model": {"summarizeToolOutput": {"glob": {"tokenBudget": 1}}}}, "no-effect", "only"),
        ({"contextManagement": {"historyWindow": {"maxTokens": 9}}}, "no-effect", "never"),
    ],
)
def test_one_finding_says_what_gemini_does(project, content, rule, words):
    (found,) = findings(project, content)
    assert found.rule == rule
    assert words in found.text


def test_fixes_settle_and_no_secret_is_printed(project):
    secret = '"mcpServers": {"a": {"headers": {"X": "hunter2"}}}'
    write(project, {FILE: f'\ufeff{{{secret}, "maxSessionTurns": 5,}} // why\r\n'})
    for arguments in ([], ["--diff"], ["--format", "json"], ["--fix"]):
        result = run("budgetlint", *arguments)
        assert "hunter2" not in result.stdout + result.stderr
    assert result.returncode == 0
    data, comment = (project / FILE).read_text().split(" // ")
    assert (json.loads(data)["model"], comment) == ({"maxSessionTurns": 5}, "why\n")


def test_the_policy_caps_output_and_instructions(project):
    policy = "[policy]\nmax-output-bytes = 8000\nmax-startup-tokens = 50\n"
    files = {"budgetlint.toml": policy, "GEMINI.md": "@a.md " + "x" * 150, "a.md": "y" * 100}
    write(project, files | {FILE: json.dumps(threshold(9000))})
    found = json.loads(run("budgetlint", "--format", "json").stdout)
    assert {(each["path"], each["rule"]) for each in found} == {
        (FILE, "over-policy"),
        ("GEMINI.md", "over-policy"),
    }
