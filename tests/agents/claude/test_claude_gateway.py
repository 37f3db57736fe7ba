"""`budget serve` between the real Claude Code and a server."""

import re

from tests.agents.mock_model import Call
from tests.agents.sandbox import MCP_STUB

STEPS = "".join(f"step {number} done\n" for number in range(9000))
LOG = f"{STEPS}error: no such column\n{STEPS}"


def test_a_result_an_error_and_links_are_cut_and_the_rest_can_be_read(claude):
    def read_on(outputs):
        artifact = re.search(r'artifact_id="(.+?)"', outputs[1])[1]
        arguments = {"artifact_id": artifact, "lines": "4001:4001"}
        return [Call("mcp__stub__read_artifact", arguments), Call("mcp__stub__list_artifacts", {})]

    links = [{"type": "resource_link", "uri": f"repo://{n}", "name": "a"} for n in range(2000)]
    answers = [
        claude.stub_returning(LOG),
        claude.stub_returning(error={"code": -32603, "message": LOG}),
        claude.stub_returning(content=links),
    ]
    turns = [[Call("mcp__stub__emit", answer) for answer in answers], read_on]
    server = ["budget", "serve", "--max", "2KB", "--", *MCP_STUB]

    result, error, linked, page, listed = claude.converse(turns, servers={"stub": server}).outputs

    assert all(len(text) < 2200 for text in (result, error, linked))
    assert ["no such column" in text for text in (result, error)] == [True, True]
    assert "repo://1999" in linked
    assert page.startswith("step 4000 done\n")
    assert listed.count("bytes from emit") == 2
