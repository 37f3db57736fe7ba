import json
import os
import re
import subprocess

import pytest

from budgetlint_lsp.editor_process import EditorProcess
from tests.support import agent, run

HEADER = rb"Content-Length: \d+\r\n(?:.+\r\n)?\r\n"
INITIALIZE = {"id": "start", "method": "initialize", "params": {"capabilities": {}}}


def framed(body):
    data = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(data), data)


def converse(*messages):
    """The exit code, and each answer's result or error code by its id."""
    result = subprocess.run(
        ["budgetlint-lsp"], input=b"".join(map(framed, messages)), capture_output=True, timeout=60
    )
    answers = map(json.loads, re.split(HEADER, result.stdout)[1:])
    return result.returncode, {
        each["id"]: each["error"]["code"] if "error" in each else each["result"]
        for each in answers
        if "method" not in each
    }


def test_bad_messages_do_not_end_it_and_stdout_holds_only_protocol(project):
    document = {"uri": (project / "a.md").as_uri(), "languageId": "markdown", "version": 1}
    text = agent("context_budget:\n  head_\ud800: 5\n")
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        b"not json",
        {"id": 2, "method": "no/such/method", "params": {}},
        {"method": "textDocument/didChange", "params": {"textDocument": 5}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document | {"text": text}}},
        {"id": 3, "method": "shutdown"},
        {"method": "exit"},
    ]
    result = subprocess.run(
        ["budgetlint-lsp", "--stdio"],
        input=b"".join(map(framed, messages)),
        capture_output=True,
        timeout=60,
    )
    before, *bodies = re.split(HEADER, result.stdout)
    answers = [json.loads(body) for body in bodies]
    assert (before, result.returncode) == (b"", 0)
    assert [answer["id"] for answer in answers if "id" in answer] == [1, None, 2, 3]
    [published] = [each for each in answers if "Diagnostics" in each.get("method", "")]
    assert published["params"]["version"] == 1
    assert published["params"]["diagnostics"]


def test_ends_when_the_editor_goes_without_a_word():
    messages = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
    ]
    assert b'"capabilities"' in run("budgetlint-lsp", input=b"".join(map(framed, messages))).stdout


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (framed(b"{not json"), -32700),
        (framed(b"\xff"), -32700),
        (framed(b"[" * 100_000), -32700),
        (framed(b"[]"), -32600),
        (b"Content-Length: %s\r\n\r\n{}" % (b"9" * 5000), -32600),
    ],
    ids=["broken", "binary", "deep", "list", "absurd length"],
)
def test_an_unreadable_message_gets_its_error_and_the_next_its_answer(sent, code):
    lower_case = framed(INITIALIZE).replace(b"Content-Length: ", b"content-length:")
    stdout = run("budgetlint-lsp", input=sent + lower_case).stdout
    error, answer = map(json.loads, re.split(HEADER, stdout)[1:])
    assert (error["id"], error["error"]["code"]) == (None, code)
    assert answer["result"]["capabilities"]


def test_a_command_without_its_arguments_is_refused():
    command = {"method": "workspace/executeCommand", "params": {"command": "budgetlint.tools"}}
    stdout = run("budgetlint-lsp", input=framed(INITIALIZE) + framed(command | {"id": 1})).stdout
    assert json.loads(re.split(HEADER, stdout)[-1])["error"]["code"] == -32602


def test_help_has_an_example():
    assert "example" in run("budgetlint-lsp", "--help").stdout


def test_a_request_out_of_turn_or_of_the_wrong_shape_gets_its_error(project):
    symbols = {"method": "textDocument/documentSymbol", "params": {"textDocument": {"uri": "a:b"}}}
    code, answers = converse(
        symbols | {"id": "early"},
        INITIALIZE,
        INITIALIZE | {"id": "again"},
        symbols | {"id": "shape", "params": {"textDocument": 5}},
        {"id": "end", "method": "shutdown"},
        symbols | {"id": "late"},
        {"method": "exit"},
    )
    assert answers.pop("start")["capabilities"]
    assert answers == {
        "early": -32002,
        "again": -32600,
        "shape": -32602,
        "end": None,
        "late": -32600,
    }
    assert code == 0


@pytest.mark.parametrize("before", [[], [INITIALIZE]])
def test_exit_without_shutdown_is_a_failure(project, before):
    assert converse(*before, {"method": "exit"})[0] == 1


def test_takes_values_from_a_later_protocol_and_from_other_servers(project):
    capabilities = {
        "hover": {"contentFormat": ["html", "markdown"]},
        "documentSymbol": {"symbolKind": {"valueSet": [1, 99]}},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["new"]}}},
    }
    start = {"capabilities": {"textDocument": capabilities}, "trace": "compact"}
    file, place = {"uri": (project / "a.md").as_uri()}, {"line": 1, "character": 0}
    opened = file | {"languageId": "markdown", "version": 1, "text": agent("context_budge: {}\n")}
    span = {"start": place, "end": place}
    foreign = {"range": span, "message": "x", "tags": [9], "data": {"jsonrpc": "2.0"}}
    context = {"diagnostics": [foreign], "triggerKind": 9}
    _, answers = converse(
        INITIALIZE | {"params": start},
        {"method": "textDocument/didOpen", "params": {"textDocument": opened}},
        {
            "id": "hover",
            "method": "textDocument/hover",
            "params": {"textDocument": file, "position": place},
        },
        {
            "id": "actions",
            "method": "textDocument/codeAction",
            "params": {"textDocument": file, "range": span, "context": context},
        },
    )
    assert answers["hover"]["contents"]["kind"] == "markdown"
    assert [each["title"] for each in answers["actions"]] == ["Fix all"]


def test_a_version_that_a_waiting_edit_replaces_is_not_checked(project):
    tools = "".join(f"    t{n}: {{head_lines: 5}}\n" for n in range(200))
    text, uri = agent(f"context_budget:\n  per_tool:\n{tools}"), (project / "a.md").as_uri()
    opened = {"uri": uri, "languageId": "markdown", "version": 0, "text": text}
    messages = [INITIALIZE, {"method": "textDocument/didOpen", "params": {"textDocument": opened}}]
    for version in range(1, 51):
        document, changes = {"uri": uri, "version": version}, [{"text": text + "x" * version}]
        params = {"textDocument": document, "contentChanges": changes}
        messages.append({"method": "textDocument/didChange", "params": params})
    stdout = run("budgetlint-lsp", input=b"".join(map(framed, messages))).stdout
    versions = [json.loads(body)["params"]["version"] for body in re.split(HEADER, stdout)[2:]]
    assert versions[-1] == 50
    assert len(versions) < 15


@pytest.mark.skipif(os.name != "posix", reason="processes are watched by a signal")
@pytest.mark.parametrize("by_option", [False, True])
def test_ends_with_the_editors_process_though_stdin_stays_open(project, by_option):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor:
        options = [f"--clientProcessId={editor.pid}"] * by_option
        server = subprocess.Popen(["budgetlint-lsp", *options], **pipes)
        params = {"capabilities": {}, "processId": None if by_option else editor.pid}
        server.stdin.write(framed(INITIALIZE | {"params": params}))
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
    with server:
        assert (server.wait(60), server.stderr.read()) == (1, b"")


def test_a_process_that_was_never_in_sight_is_not_watched():
    editor = EditorProcess()
    for process_id in 2**22 + 1, 2**70, -1, 0, None:
        editor.watch(process_id)
    assert not editor.has_ended()
