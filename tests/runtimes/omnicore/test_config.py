import json

import pytest

from tests.support import run, write

AGENT = """\
agent_config = {
    "enable_subagents": True,
    "tool_offload": {
        "enabled": False,  # why
        'threshold_tokens': 900,
    },
    "workspace_config": {"aws_secret_access_key": "hunter2"},
}
"""

pytestmark = pytest.mark.usefixtures("project")


def config(*words):
    return run("budget", "config", *words)


def test_values_and_origins(project):
    write(project, {"agent.py": AGENT})
    shown = config("get", "-a", "agent.py", "--json", "--set", "max_preview_lines=3").stdout
    places = {name: (s["value"], s["origin"], s["line"]) for name, s in json.loads(shown).items()}
    assert places["tool_offload.threshold_tokens"] == (900, "file", 5)
    assert places["tool_offload.enabled"] == (True, "file", 2)
    assert places["tool_offload.max_preview_lines"] == (3, "command_line", None)
    assert places["context_management.value"] == (100000, "default", None)
    assert "hunter2" not in shown


def test_the_only_config_of_a_project_needs_no_name(project):
    write(project, {"src/agent.py": AGENT, "other.py": "agent_config = {}"})
    assert config("get", "threshold_tokens", "--runtime", "omnicore").stdout == "900 (file)\n"


def test_one_of_several_is_named_by_its_line(project):
    write(project, {"agent.py": AGENT + AGENT.replace("900", "700")})
    refused = config("get", "-a", "agent.py")
    assert refused.returncode == 2
    assert "`agent.py:1` or `agent.py:9`" in refused.stderr
    config("set", "threshold_tokens", "800", "-a", "agent.py:9")
    assert (project / "agent.py").read_text() == AGENT + AGENT.replace("900", "800")


def test_computed_values_are_named(project):
    write(project, {"a.py": 'agent_config = {"tool_offload": {"threshold_bytes": 4 * KB}}'})
    assert "may change `tool_offload.threshold_bytes`" in config("get", "-a", "a.py").stderr


def test_a_config_that_the_package_refuses_is_not_resolved(project):
    write(project, {"a.yaml": "tool_offload:\n  threshold_bytes: 0\n"})
    refused = config("get", "-a", "a.yaml")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "a.yaml:2: `threshold_bytes` must be above 0" in refused.stderr
    config("set", "threshold_bytes", "3000", "-a", "a.yaml")
    assert config("get", "threshold_bytes", "-a", "a.yaml").stdout == "3000 (file)\n"


@pytest.mark.parametrize(
    "text", [b"agent_config = {'tool_offload': {", b"# \xe9\n" + AGENT.encode()]
)
def test_a_file_that_cannot_be_read_is_left_alone(project, text):
    write(project, {"a.py": text})
    assert config("set", "threshold_bytes", "3000", "-a", "a.py").returncode == 1
    assert (project / "a.py").read_bytes() == text


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.py",
            "agent_config = {'request_limit': n, 'max_steps': 5}  # é\r\n",
            "agent_config = {'request_limit': n, 'max_steps': 5, 'tool_offload': "
            '{"threshold_bytes": 4096}}  # é\r\n',
        ),
        (
            "a.yaml",
            "x: &x 5\nagent:\n  agent_config:\n    max_steps: *x\ny: 1\n",
            "x: &x 5\nagent:\n  agent_config:\n    max_steps: *x\n"
            "    tool_offload:\n      threshold_bytes: 4096\ny: 1\n",
        ),
        (
            "a.json",
            '{"agent_config": {"max_steps": 5}, "y": 1}',
            '{"agent_config": {"max_steps": 5, "tool_offload": {"threshold_bytes": 4096}}, "y": 1}',
        ),
    ],
)
def test_set_and_reset_touch_nothing_else(project, name, before, after):
    write(project, {name: before})
    assert config("set", "threshold_bytes", "4KB", "-a", name).returncode == 0
    assert (project / name).read_bytes().decode() == after
    assert config("reset", "threshold_bytes", "-a", name).returncode == 0
    assert (project / name).read_bytes().decode() == before


@pytest.mark.parametrize("block", ['{"tool_offload": make()}', '{"tool_offload": {**other}}'])
def test_set_never_overwrites_code(project, block):
    write(project, {"a.py": f"agent_config = {block}"})
    config("set", "threshold_bytes", "4KB", "-a", "a.py")
    assert block.rstrip("}") in (project / "a.py").read_text()


def test_set_warns_of_what_it_causes_and_refuses_an_ambiguous_name(project):
    write(project, {"agent.py": AGENT})
    changed = config("set", "context_management.mode", "sliding_window", "-a", "agent.py")
    assert "100,000 tokens as 100,000 messages" in changed.stderr
    assert "write it in full" in config("set", "value", "5", "-a", "agent.py").stderr


def test_a_yaml_config_can_be_emptied_and_filled_again(project):
    write(project, {"a.yaml": "agent_config:\n  tool_offload:\n    threshold_bytes: 9000\nz: 1\n"})
    config("reset", "tool_offload", "-a", "a.yaml")
    assert config("get", "threshold_bytes", "-a", "a.yaml").stdout == "2000 (default)\n"
    config("set", "threshold_bytes", "3000", "-a", "a.yaml")
    assert config("get", "threshold_bytes", "-a", "a.yaml").stdout == "3000 (file)\n"


@pytest.mark.parametrize(
    "words", [("get", "value"), ("get", "--set", "value=5"), ("reset", "mode")]
)
def test_a_name_that_two_blocks_have_is_never_guessed(project, words):
    write(project, {"agent.py": AGENT})
    refused = config(*words, "-a", "agent.py")
    assert refused.returncode == 1
    assert "or `context_management." in refused.stderr


def test_null_lifts_a_limit(project):
    write(project, {"agent.py": "agent_config = {'tool_offload': {'retention_days': 3}}\n"})
    assert config("set", "retention_days", "null", "-a", "agent.py").returncode == 0
    assert "{'retention_days': None}" in (project / "agent.py").read_text()
    shown = config("get", "-a", "agent.py", "--set", "memory_config.value=None").stdout
    assert "memory_config.value: null (no limit) (command_line)" in shown
    assert "retention_days: null (no limit) (file)" in shown
    assert config("set", "threshold_bytes", "null", "-a", "agent.py").returncode == 1


def test_a_file_that_is_no_config_is_not_passed_off_as_one(project):
    write(project, {"package.json": '{"name": "shop"}'})
    shown = config("get", "-a", "package.json", "--runtime", "omnicore")
    assert "package.json sets none of OmniCoreAgent's fields" in shown.stderr


def test_no_block_is_added_beside_a_spread(project):
    text = "agent_config = {**BASE}\n"
    write(project, {"a.py": text})
    result = config("set", "tool_offload.threshold_bytes", "4096", "-a", "a.py")
    assert (result.returncode, (project / "a.py").read_text()) == (1, text)
    assert "would replace all of one that `**BASE` may give" in result.stderr


def test_no_block_is_renamed_beside_a_spread(project):
    text = 'agent_config = {**BASE, "tool_ofload": {"threshold_bytes": 4096}}\n'
    write(project, {"a.py": text})
    assert "unknown key `tool_ofload`" in run("budgetlint", "--fix", "a.py").stdout
    assert (project / "a.py").read_text() == text


@pytest.mark.parametrize(
    ("before", "words", "after", "summary", "warning"),
    [
        (
            '{"tool_offload": {"threshold_bytes": 1}, **BASE}',
            ["set", "threshold_bytes", "4096"],
            '{"tool_offload": {"threshold_bytes": 4096}, **BASE}',
            "saved in",
            "`**BASE` may decide the value",
        ),
        (
            '{**BASE, "tool_offload": {"threshold_bytes": 1}}',
            ["reset", "threshold_bytes"],
            '{**BASE, "tool_offload": {}}',
            "removed from",
            "without it `**BASE` may decide",
        ),
        (
            '{"tool_offload": {**make("hunter2"), "threshold_bytes": 1}}',
            ["reset", "threshold_bytes"],
            '{"tool_offload": {**make("hunter2")}}',
            "removed from",
            "`**` or a computed key may decide the value",
        ),
    ],
)
def test_a_spread_that_may_decide_is_named(project, before, words, after, summary, warning):
    write(project, {"a.py": f"agent_config = {before}"})
    result = config(*words, "-a", "a.py")
    assert (project / "a.py").read_text() == f"agent_config = {after}"
    assert summary in result.stdout and "default" not in result.stdout
    assert warning in result.stderr and "hunter2" not in result.stderr
