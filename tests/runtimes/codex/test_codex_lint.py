from pathlib import Path

import pytest

import budgetlint
from tests.support import run, write

pytestmark = pytest.mark.usefixtures("project")

CONFIG = ".codex/config.toml"
SERVER = '[mcp_servers.s]\ncommand = "s"\n'
TOOL_LIMIT = f"{SERVER}tools.t.output_token_limit = 5\n"
REPOSITORY = {".git/HEAD": "", CONFIG: ""}


def lint(files):
    write(".", {CONFIG: files} if isinstance(files, str) else files)
    return budgetlint.lint_paths(".")


@pytest.mark.parametrize(
    ("text", "rule", "line", "words"),
    [
        ("tool_output_token_limit = 0", "zero-not-off", 1, "a marker"),
        ("model_auto_compact_token_limit = -1", "zero-not-off", 1, "compacts"),
        ("tool_output_token_limit = 10001", "clamped-value", 1, "stops at 10000"),
        ("\n[skills]\nmax_context_tokens = 10001", "clamped-value", 3, "stops at 10000"),
        ("model_context_window = 872001", "clamped-value", 1, "its default model"),
        ('model = "o3"\nmodel_context_window = 272001', "clamped-value", 2, "does not know"),
        (
            'model = "gpt-5.5"\nmodel_auto_compact_token_limit = 244801',
            "clamped-value",
            2,
            "244800",
        ),
        (TOOL_LIMIT, "no-effect", 3, "code mode"),
        ('project_root_markers = [".hg"]', "no-effect", 1, "a project's file"),
        ('project_doc_fallback_filenames = [\n"A.md",\n"a/B.md"]', "no-effect", 3, "a path"),
        (
            "[agents]\nmax_threads = 2\nmax_concurrent_threads_per_session = 3",
            "no-effect",
            2,
            "as well",
        ),
        ("[profiles.a]\nmodel_context_window = 5", "misplaced-key", 2, "with a warning"),
        ("[mcp_servers.s]\ntool_input_schema_max_bytes = 5", "missing-key", 1, "refuses to start"),
        ('model_catalog_json = "models.json"', "invalid-value", 1, "refuses to start"),
        ("\ntool_output_token_limit = 5.0", "invalid-type", 2, "refuses to start"),
        ("\nmodel = gpt-5.5", "syntax-error", 2, "refuses to start"),
    ],
)
@pytest.mark.parametrize("as_saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_fault_has_its_place_and_effect(text, rule, line, words, as_saved):
    (found,) = lint(as_saved(text))
    assert (found.rule, found.line) == (rule, line)
    assert words in found.message


@pytest.mark.parametrize(
    "text",
    [
        "",
        'mode = "plan"\nprofile = "a"\n[tui]\ntheme = 1\n[profiles.a]\nmodel = "o3"',
        "tool_output_token_limit = 10000\nproject_doc_max_bytes = 0\nmodel_context_window = 872000",
        "model_auto_compact_token_limit = 250000\n"
        'model_auto_compact_token_limit_scope = "body_after_prefix"',
        f'model = "gpt-5.5"\n{TOOL_LIMIT}',
        f'features.code_mode.direct_only_tool_namespaces = ["mcp__s"]\n{TOOL_LIMIT}',
        "[mcp_servers.in_the_users_file]\nenabled = false",
        'model_catalog_json = "~/models.json"\nmodel_context_window = 2000000',
        "[features.multi_agent_v2]\nmax_concurrent_threads_per_session = 4",
    ],
)
def test_no_false_alarm(text):
    assert lint(text) == []


def test_other_programs_files_are_left_alone():
    files = {
        ".cargo/config.toml": "model_context_window = 0",
        "agents/a.toml": "project_doc_max_bytes = [",
    }
    assert lint(files) == []


def test_a_role_cannot_have_its_own_limits():
    (found,) = lint({".codex/agents/a.toml": 'name = "a"\nmodel_context_window = 5\n'})
    assert (found.rule, found.line) == ("misplaced-key", 2)


def test_fixes_rename_convert_and_move():
    text = '# a\ntool_output_token_limt = "500"\n\n'
    text += '[tui]\ntheme = "a"\nproject_doc_max_bytes = 9  # b\n'
    write(".", {CONFIG: text})
    assert run("budgetlint", "--fix", "--unsafe-fixes").returncode == 0
    assert Path(CONFIG).read_text() == (
        '# a\ntool_output_token_limit = 500\nproject_doc_max_bytes = 9  # b\n\n[tui]\ntheme = "a"\n'
    )


@pytest.mark.parametrize("options", [(), ("--diff",), ("--format", "sarif"), ("--format", "json")])
@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers.s = {url = "SECRET", env = {K = "SECRET", model_context_window = 5}}',
        '[mcp_servers]\ntoken = "SECRET"',
        'key = "SECRET" "SECRET"',
        "key = SECRET",
    ],
)
def test_no_secret_is_printed(text, options):
    write(".", {CONFIG: text})
    result = run("budgetlint", *options)
    assert result.stdout + result.stderr
    assert "SECRET" not in result.stdout + result.stderr


def test_the_nearest_agents_md_is_cut_first():
    files = {CONFIG: "project_doc_max_bytes = 10", "AGENTS.md": "123456\n", "a/AGENTS.md": "1\n€\n"}
    (found,) = lint(REPOSITORY | files)
    assert (found.rule, found.path, found.line) == ("text-cut", "a/AGENTS.md", 2)
    assert "only 3 of the 6 bytes" in found.message


def test_agents_md_is_judged_unless_it_is_for_another_runtime(home):
    write(home, {CONFIG: "project_doc_max_bytes = 99999"})
    assert lint({".git/HEAD": "", "docs/AGENTS.md": "a" * 32769}) == []
    assert [found.path for found in lint({"AGENTS.md": "a" * 32769})] == ["AGENTS.md"]
    assert lint({"opencode.json": "{}", "docs/AGENTS.md": ""}) == []
    assert [found.rule for found in lint(REPOSITORY)] == ["text-cut"]
    assert lint({"AGENTS.override.md": "a" * 32768}) == []


def test_a_fallback_that_is_cut_is_reported_at_the_setting():
    config = 'project_doc_max_bytes = 3\nproject_doc_fallback_filenames = ["TEAM.md"]'
    (found,) = lint({CONFIG: config, "TEAM.md": "1234"})
    assert (found.rule, found.path, found.line) == ("text-cut", CONFIG, 2)
