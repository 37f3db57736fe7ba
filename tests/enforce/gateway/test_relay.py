import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgetlint.core.budget import Selection
from budgetlint.enforce.gateway.limits import gateway_limits
from budgetlint.enforce.gateway.relay import Relay
from budgetlint.runtimes.abbyfile.instructions import ServerInstructions
from budgetlint.runtimes.registry import open_budget, runtime_names
from tests.enforce.gateway.wire import Wire, text, tool
from tests.support import write

OURS = ["read_artifact", "tail_artifact", "search_artifact", "list_artifacts"]
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
LONG = {"content": [text("line\n" * 500)]}


def names(page):
    return [entry["name"] for entry in page["tools"]]


@pytest.mark.parametrize(
    "line",
    [
        b'{"jsonrpc":"2.0", "id":1, "method":"x/unheard-of", "params":{"n":1.10}}\r\n',
        b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}\n',
        b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9}}\n',
        b'{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"\xc3\xa9"}}\n',
        b'{"jsonrpc":"2.0","id":[],"method":"tools/call","params":7}\n',
    ],
)
def test_what_the_budget_does_not_touch_keeps_its_bytes(line):
    wire = Wire()
    wire.relay.from_client(line)
    wire.relay.from_server(line)
    assert wire.at_server == wire.at_client == [line]


@pytest.mark.parametrize(
    "line", [b"Listening \xff\n", b'{"level":30}\n', b"[]\n", b"[" * 100_000], ids=range(4)
)
def test_a_line_of_the_server_that_is_no_message_becomes_a_warning(line, capsys):
    wire = Wire()
    wire.relay.from_client(line)
    wire.relay.from_server(line)
    assert (wire.at_server, wire.at_client) == ([line], [])
    assert f"not an MCP message: {line[:2].decode()}" in capsys.readouterr().out


def test_an_answer_that_cannot_be_read_fails_its_request():
    wire = Wire()
    wire.client_sends(id=1, method="tools/call", params={"name": "t"})
    wire.relay.from_server(
        b'{"jsonrpc":"2.0","id":1,"result":%s}' % (b"[" * 99_999 + b"]" * 99_999)
    )
    assert wire.client_got()["error"]["code"] == -32603


def test_our_tools_refuse_a_protocol_version_that_neither_side_knows():
    def answer(version):
        meta = dict.fromkeys(MODERN, version)
        wire.client_sends(id=2, method="tools/call", params={"name": OURS[-1], "_meta": meta})
        return wire.client_got()

    wire = Wire()
    wire.exchange("server/discover", {"capabilities": {}, "supportedVersions": ["2099-01-01"]})
    wire.exchange("tools/list", {"tools": []})
    assert "result" in answer("2099-01-01")
    error = answer("1999-01-01")["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "1999-01-01")


def test_a_request_of_the_server_may_reuse_an_id_of_the_client():
    wire = Wire()
    wire.client_sends(id=1, method="tools/call", params={"name": "t"})
    wire.server_sends(id=1, method="roots/list")
    wire.client_sends(id=1, result={"roots": []})
    wire.server_sends(id=1, result=LONG)
    assert wire.client_got()["method"] == "roots/list"
    assert "hidden]" in wire.client_got()["result"]["content"][0]["text"]


def test_a_batch_is_shaped_too():
    wire = Wire()
    calls = [{"id": n, "method": "tools/call", "params": {"name": "t"}} for n in (1, 2)]
    wire.relay.from_client(json.dumps(calls).encode())
    assert wire.server_got() == calls
    wire.relay.from_server(json.dumps([{"id": n, "result": LONG} for n in (1, 2)]).encode())
    assert ["hidden]" in json.dumps(response) for response in wire.client_got()] == [True, True]


@pytest.mark.parametrize("method", ["initialize", "server/discover"])
def test_the_handshake_gains_tools_and_keeps_the_rest(method):
    result = {"capabilities": {"prompts": {}}, "instructions": "Theirs."}
    amended = {"capabilities": {"prompts": {}, "tools": {}}, "instructions": "Theirs."}
    assert Wire().exchange(method, result) == amended
    eager = Wire(handshake=ServerInstructions("role", "Ours.", eager=True))
    assert eager.exchange(method, result)["instructions"] == "Ours.\n\nTheirs."
    assert names(eager.exchange("tools/list", {"tools": []})) == OURS


def test_only_a_tool_that_is_never_shortened_keeps_its_output_schema():
    wire = Wire(hint={"t": 900}.get)
    extras = {"outputSchema": {"type": "object"}, "_meta": {"theirs": 1}}
    page = wire.exchange(
        "tools/list", {"tools": [tool("t", **extras), tool("unbounded", **extras)]}
    )
    hinted = tool("t", _meta={"theirs": 1, "anthropic/maxResultSizeChars": 900})
    assert page["tools"][:2] == [hinted, tool("unbounded", **extras)]


def test_ours_end_the_last_page_and_give_way_to_a_name_on_any_page():
    wire = Wire()
    first = {"tools": [tool("read_artifact")], "nextCursor": "2"}
    assert wire.exchange("tools/list", first) == first
    last = wire.exchange("tools/list", {"tools": [tool("t")]}, cursor="2")
    assert names(last) == ["t", "budget_read_artifact", *OURS[1:]]

    theirs = {"content": [text("theirs")]}
    assert wire.exchange("tools/call", theirs, name="read_artifact") == theirs
    wire.client_sends(id=2, method="tools/call", params={"name": "budget_read_artifact"})
    assert wire.client_got()["result"]["content"] == [text("'artifact_id' is a required property")]


def test_the_stub_still_leads_to_the_prompt_when_the_server_has_get_instructions():
    wire = Wire(handshake=ServerInstructions("role", "Ours.", eager=False))
    theirs = {"content": [text("Theirs.")]}
    wire.exchange("tools/list", {"tools": [tool("get_instructions")]})
    note, kept = wire.exchange("tools/call", theirs, name="get_instructions")["content"]
    assert kept == text("Theirs.")
    wire.client_sends(id=2, method="tools/call", params={"name": note["text"].split("`")[1]})
    assert wire.client_got()["result"] == {"content": [text("Ours.")]}

    eager = Wire(handshake=ServerInstructions("role", "Ours.", eager=True))
    eager.exchange("tools/list", {"tools": [tool("get_instructions")]})
    assert eager.exchange("tools/call", theirs, name="get_instructions") == theirs


@pytest.mark.parametrize(
    ("theirs", "ours"), [("t", "read_artifact"), ("read_artifact", "budget_read_artifact")]
)
def test_a_pointer_names_our_reader_as_the_client_knows_it(project, theirs, ours):
    wire, budget = Wire(), open_budget(Selection(project, runtime="omnicore"))
    wire.relay = Relay(gateway_limits(budget, print), wire.at_client.append, wire.at_server.append)
    wire.exchange("tools/list", {"tools": [tool(theirs)]})
    result = wire.exchange("tools/call", {"content": [text("read_artifact(1)\n" * 999)]}, name="t")
    shown = result["content"][0]["text"]
    assert f" {ours}(artifact_id=" in shown
    assert "budget_read_artifact(1)" not in shown


def test_a_call_before_any_listing_or_after_a_change_waits_for_the_names():
    wire = Wire()
    call = {"name": "list_artifacts", "_meta": MODERN | {"progressToken": 1}}
    wire.client_sends(id=1, method="tools/call", params=call)
    look_up = wire.server_got()
    assert (look_up["method"], look_up["params"]) == ("tools/list", {"_meta": MODERN})
    wire.server_sends(id=look_up["id"], result={"tools": [], "nextCursor": "2"})
    wire.server_sends(id=wire.server_got()["id"], result={"tools": []})
    empty = {"content": [text("[no artifacts]")], "resultType": "complete"}
    assert wire.client_got() == {"jsonrpc": "2.0", "id": 1, "result": empty}

    wire.server_sends(method="notifications/tools/list_changed")
    wire.client_sends(id=2, method="tools/call", params=call)
    wire.server_sends(id=wire.server_got()["id"], result={"tools": [tool("list_artifacts")]})
    assert wire.server_got()["params"] == call
    assert len(wire.at_client) == 1


def test_a_waiting_call_can_be_cancelled():
    wire = Wire()
    wire.client_sends(id=1, method="tools/call", params={"name": "list_artifacts"})
    wire.client_sends(method="notifications/cancelled", params={"requestId": 1})
    wire.server_sends(id=wire.server_got()["id"], result={"tools": []})
    assert wire.at_client == []


@pytest.mark.parametrize(
    ("meta", "fields"),
    [({}, {"tools"}), (MODERN, {"tools", "resultType", "ttlMs", "cacheScope"})],
)
def test_a_server_without_tools_gains_ours(meta, fields):
    wire = Wire()
    wire.client_sends(id=1, method="tools/list", params={"_meta": meta})
    wire.server_sends(id=1, error={"code": -32601, "message": "Method not found"})
    result = wire.client_got()["result"]
    assert (names(result), set(result)) == (OURS, fields)


def test_when_the_server_ends_every_request_is_answered_once():
    wire = Wire()
    wire.client_sends(id=1, method="resources/list")
    wire.client_sends(id=2, method="tools/call", params={"name": "list_artifacts"})
    wire.relay.server_ended("it broke")
    answers = [(answer["id"], answer["error"]) for answer in map(json.loads, wire.at_client)]
    failure = {"code": -32603, "message": "it broke"}
    assert answers == [(1, failure), (2, failure)]


KEYS = st.sampled_from(
    [
        "name",
        "tools",
        "content",
        "type",
        "text",
        "structuredContent",
        "_meta",
        "capabilities",
        "cursor",
        "nextCursor",
        "taskId",
        "task",
        "result",
        "arguments",
        *("code", "error", "message", "data", "contents", "messages", "annotations", "audience"),
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, 1, "t", "text", "read_artifact", -32601]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


METHODS = ["initialize", "tools/list", "tools/call", "tasks/get", "resources/read", "prompts/get"]


@given(st.sampled_from(METHODS), VALUES, VALUES, st.sampled_from(["result", "error"]))
def test_a_malformed_exchange_still_gets_its_answer(method, params, result, outcome):
    wire = Wire(max_bytes=4, hint=lambda tool: 1)
    wire.client_sends(id=1, method=method, params=params)
    while wire.at_server:
        wire.server_sends(id=wire.server_got()["id"], **{outcome: result})
    assert [json.loads(line)["id"] for line in wire.at_client] == [1]


LONG_RESULT = {"content": [text("row\n" * 500)]}


@pytest.mark.parametrize(("asked", "answered"), [(7, "7"), ("7", 7), (7, 7.0), (1.5, 1.5)])
def test_an_id_of_another_type_is_cut_and_answered_once(asked, answered):
    wire = Wire()
    wire.client_sends(id=asked, method="tools/call", params={"name": "t"})
    wire.server_sends(id=answered, result=LONG_RESULT)
    wire.relay.server_ended("gone")
    response = wire.client_got()
    assert (repr(response["id"]), wire.at_client) == (repr(asked), [])
    assert "hidden]" in response["result"]["content"][0]["text"]


def test_ids_that_differ_only_in_type_stay_apart():
    wire = Wire()
    wire.client_sends(id=7, method="tools/call", params={"name": "t"})
    wire.client_sends(id="7", method="tools/call", params={"name": "unbounded"})
    wire.server_sends(id="7", result=LONG_RESULT)
    assert wire.client_got() == {"jsonrpc": "2.0", "id": "7", "result": LONG_RESULT}


def test_the_answer_to_a_cancelled_call_is_cut_too():
    wire = Wire()
    wire.client_sends(id=7, method="tools/call", params={"name": "t"})
    wire.client_sends(method="notifications/cancelled", params={"requestId": 7})
    wire.server_sends(id=7, result=LONG_RESULT)
    assert "hidden]" in wire.client_got()["result"]["content"][0]["text"]


@pytest.mark.parametrize("runtime", runtime_names())
def test_every_runtime_bounds_a_result_and_its_pointer_can_be_called(project, runtime):
    wire, budget = Wire(), open_budget(Selection(project, runtime=runtime))
    wire.relay = Relay(gateway_limits(budget, print), wire.at_client.append, wire.at_server.append)
    wire.exchange("tools/list", {"tools": []})
    long = {"content": [text("row\n" * 100_000 + "LAST")]}
    shown = wire.exchange("tools/call", long, name="t")["content"][0]["text"]
    assert len(shown) < 300_000
    assert "LAST" in shown
    arguments = dict(re.findall(r'(\w+)="(.*?)"', shown))
    params = {"name": "read_artifact", "arguments": arguments}
    wire.client_sends(id=2, method="tools/call", params=params)
    assert wire.client_got()["result"]["content"][0]["text"].startswith("row\nrow\n")


def test_a_limit_on_one_servers_tool_needs_the_servers_name(project):
    limits = {"toolOutputLimits": {"mcp__db__query": {"maxBytes": 900}}}
    write(project, {".claude/settings.json": json.dumps(limits)})
    budget, warnings = open_budget(Selection(project, runtime="claude-code")), []
    assert (
        gateway_limits(budget, warnings.append, server="db").output_limits("query").max_bytes == 900
    )
    assert not warnings
    assert gateway_limits(budget, warnings.append).output_limits("query").max_bytes != 900
    assert "--name SERVER" in warnings[0]
