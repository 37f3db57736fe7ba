import json

import pytest

from budgetlint.cli import budgetlint as command
from budgetlint.cli import lint_command
from tests.support import agent, run, write

SECRET = "s3cr3tVALUE"
CLAUDE = ".claude/settings.json"
SUBAGENT = ".claude/agents/a.md"
FRONTMATTER = "---\nname: a\ndescription: d\n{}\nmax_turns: 5\n---\n".format
FAULT = '"toolOutputLimits": {"bash": {"maxBytes": "64KB"}}'
FILES = [
    (CLAUDE, '{"env": {"X": "@"}, FAULT, "apiKeyHelper": "echo @"}'),
    (CLAUDE, '{\n"permissions": {"allow": ["Bash(curl -u a:@)"]},\nFAULT,\n"x": "a\\"@"\n}'),
    (CLAUDE, '{FAULT, "env": {"X": "@" "Y": "@"}}'),
    (CLAUDE, '{FAULT, "env": {"X": @==}}'),
    (CLAUDE, '{FAULT, "env": {"X: "@", "Y": \'@\'}}'),
    (CLAUDE, '{FAULT, "env": {"X": "@\n}}'),
    (CLAUDE, '{"env": {"X": "@\udce9"}}'),
    (CLAUDE, "{FAULT} // was @"),
    (CLAUDE, '{"toolOutputLimits": "X=@"}'),
    (
        "opencode.jsonc",
        '{"provider": {"p": {"x": "@"}}, /* @ */ "tool_output": {"max_lines": "9"}}',
    ),
    (".codex/config.toml", 'a = """\n@ = 1\n"""\ntool_output_token_limit = "9" # @\nb = [\n"@"]'),
    (".gemini/settings.json", '{"mcpServers": {"a": {"env": {"X": "@"}}}, "tools": "@"}'),
    (".codex/config.toml", "bearer = @==\n"),
    ("a.py", 'OmniCoreAgent(api_key="@", agent_config={"tool_offload": {"enable": True}})'),
    (
        "a.py",
        'agent_config = {"tool_ofload": {}, "workspace_config": {"r2_secret_access_key": "@"}}',
    ),
    ("a.md", agent("context_budget: {head_line: 5}\nenv: {GITHUB_TOKEN: @}\n")),
    ("a.md", agent("context_budget: {head_line: 5} # was @\nother: @\n")),
    (SUBAGENT, FRONTMATTER("mcpServers:\n- gh:\n    args: [a, @]\n    x:\n      Y: Bearer @")),
    (SUBAGENT, FRONTMATTER("hooks: {Stop: [{command: notify @}]}")),
    (SUBAGENT, FRONTMATTER("mcpServers:\n  a: |\n    x\n\n    @\n  b: [ @")),
    ("a.py", 'login("me", "@")  # or @\nagent_config = {"tool_ofload": {"enabled": True}}'),
]


@pytest.fixture
def output_of(monkeypatch, capsys):
    def output(*arguments):
        monkeypatch.setattr("sys.argv", ["budgetlint", *arguments])
        code = command._run()
        return code, "".join(capsys.readouterr())

    return output


@pytest.mark.parametrize(("name", "template"), FILES)
def test_no_output_holds_a_secret(name, template, project, output_of):
    text = template.replace("FAULT", FAULT).replace("@", SECRET)
    write(project, {name: text.encode(errors="surrogateescape")})
    for flag in (*(f"--format={form}" for form in lint_command.FORMATS), "--diff"):
        code, output = output_of(flag, "--verbose")
        assert code == 1 or flag == "--diff"
        assert SECRET[:6] not in output
    output_of("--write-baseline=b.json")
    assert json.loads((project / "b.json").read_text())["findings"]
    assert SECRET[:6] not in (project / "b.json").read_text()


def test_plain_words_in_another_tools_block_are_masked_and_its_keys_stay(project, output_of):
    write(project, {SUBAGENT: FRONTMATTER("mcpServers:\n  - db:\n      env: {LOGIN: swordfish}")})
    assert "env: {LOGIN: *********}\n-max_turns: 5\n+maxTurns: 5\n" in output_of("--diff")[1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (SUBAGENT, FRONTMATTER("mcpServers:\n  db:\n    command: connect swordfish")),
        (".opencode/agents/a.md", "---\nstepss: 3\noptions: {login: swordfish}\n---\n"),
        ("a.yaml", "agent_config:\n  tool_offload: {enabld: true}\ndatabase: me/swordfish\n"),
    ],
)
def test_a_patch_masks_the_settings_of_other_programs(name, text, project, output_of):
    write(project, {name: text})
    output = output_of("--diff", "--unsafe-fixes")[1]
    assert "Would fix 1 finding" in output
    assert "swordfish" not in output


def test_a_word_that_json_lacks_is_named(project, output_of):
    write(project, {CLAUDE: '{"bashOutputMaxChars": Infinity}'})
    assert "JSON has no `Infinity`" in output_of()[1]


def test_keys_and_our_own_values_stay_readable(project, output_of):
    write(project, {CLAUDE: f'{{"x": "abc", {FAULT}}}'})
    assert f'{{"x": "***", {FAULT}}}' in output_of()[1]


def test_fix_leaves_a_secret_as_it_is(project, output_of):
    text = f'{{"env": {{"X": "{SECRET}"}}, {FAULT}}}'
    write(project, {CLAUDE: text})
    assert "Use --fix instead" in output_of("--diff")[1]
    output_of("--fix")
    assert (project / CLAUDE).read_text() == text.replace('"64KB"', "65536")


def test_a_patch_gives_up_context_so_that_it_still_applies(project, output_of):
    limits = '"toolOutputLimits": {\n"bash": {"maxBytes": "64KB"}\n}'
    write(project, {CLAUDE: f'{{\n"x": "{SECRET}",\n{limits}\n}}\n'})
    patch = run("budgetlint", "--diff").stdout
    assert SECRET not in patch
    assert run("git", "apply", input=patch).returncode == 0
    assert output_of()[0] == 0


def test_a_login_in_a_url_and_an_imported_file_are_masked(project, output_of):
    files = {
        "a.py": f'f("https://me:{SECRET}@host/a", agent_config={{"tool_offload": 5}})',
        "budgetlint.toml": "[policy]\nmax-startup-tokens = 9",
        "CLAUDE.md": "@vars.txt",
        "vars.txt": f"X={SECRET}\n" * 9,
    }
    write(project, files)
    output = output_of()[1]
    assert "vars.txt:1:1" in output
    assert "a.py:1:" in output
    assert SECRET not in output


@pytest.mark.parametrize(
    ("name", "template", "line"),
    [
        (".codex/config.toml", "@", "tool_output_token_limit = 8k"),
        (CLAUDE, "@", '{"env": {"MAX_MCP_OUTPUT_TOKEN": "8k"}}'),
        (CLAUDE, "@", '{"bashOutputMaxChars": 10KB}'),
        (CLAUDE, "@", "{toolOutputLimits: {bash: {maxBytes: 5}}}"),
        ("a.md", "---\nname: a\n@\nabbyfile: {}\n---\n", "description: Gets a token: a new one"),
    ],
)
def test_the_text_that_is_at_fault_stays_readable(name, template, line, project, output_of):
    write(project, {name: template.replace("@", line)})
    assert line in output_of()[1]


def test_a_wrong_choice_in_another_setting_is_shown(project):
    settings = '{"permissions": {"defaultMode": "allowEdits", "allow": ["Bash(hunter2)"]}}'
    write(project, {".claude/settings.json": settings})
    report = run("budgetlint").stdout
    assert "cannot be `allowEdits`" in report
    assert "hunter2" not in report
