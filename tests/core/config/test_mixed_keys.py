import json

import pytest

from tests.support import run, write

CONFIG = ".codex/config.toml"


@pytest.mark.parametrize("later", ["", "\n[mcp_servers.z]\ncommand = 'z'\n"])
def test_a_key_is_moved_past_a_secret_without_repeating_it(project, later):
    server = "[mcp_servers.a]\nbearer_token = 'hunter2'\n"
    write(
        project, {CONFIG: f"model = 'm'\n\n{server}tool_output_token_limit = 900  # why\n{later}"}
    )
    report = run("budgetlint", "--format=json", "--select=misplaced-key").stdout
    assert json.loads(report)[0]["fix"]
    assert "hunter2" not in report
    run("budgetlint", "--fix", "--unsafe-fixes")
    fixed = f"model = 'm'\ntool_output_token_limit = 900  # why\n\n{server}{later}"
    assert (project / CONFIG).read_text() == fixed
