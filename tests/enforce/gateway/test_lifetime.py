"""The wrapped server's process, from start to end."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import run

PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n'
# It ignores the end of its input, and so does a child that shares its pipes.
STUBBORN = """sleep 60 & echo "{\\"id\\": \\"$$ $!\\"}"; wait"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs sh and signals")


def serve(script):
    command = ["budget", "serve", "--", "sh", "-c", script]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def have_ended(pids):
    for _ in range(100):
        states = run("ps", "-o", "stat=", "-p", ",".join(pids)).stdout.split()
        if all(state.startswith("Z") for state in states):
            return True
        time.sleep(0.05)
    return False


@posix_only
@pytest.mark.parametrize("how", ["closes-input", "sends-sigterm"])
def test_when_the_client_leaves_the_server_and_its_children_are_stopped(project, how):
    with serve(STUBBORN) as gateway:
        pids = json.loads(gateway.stdout.readline())["id"].split()
        if how == "closes-input":
            gateway.stdin.close()
        else:
            gateway.send_signal(signal.SIGTERM)
        assert gateway.wait(30) == 0
    assert len(pids) == 2
    assert have_ended(pids)


@posix_only
def test_a_killed_server_fails_calls_though_a_child_holds_its_pipes(project):
    with serve("""sleep 60 & echo '{"id":' $! }; read request; kill -9 $$""") as gateway:
        child = str(json.loads(gateway.stdout.readline())["id"])
        print(PING, end="", file=gateway.stdin, flush=True)
        error = json.loads(gateway.stdout.readline())["error"]
        assert error["message"] == "the wrapped server `sh` was killed by signal 9"
        assert have_ended([child])
        assert gateway.wait(30) == 1  # though the client is still there


@posix_only
def test_a_server_that_writes_an_endless_line_is_stopped(project):
    with serve("read request; exec cat /dev/zero") as gateway:
        print(PING, end="", file=gateway.stdin, flush=True)
        error = json.loads(gateway.stdout.readline())["error"]
        assert "sent a line of more than 100 MB" in error["message"]
        assert gateway.wait(30) == 1


@posix_only
def test_an_endless_line_of_the_client_is_refused(project):
    result = run("sh", "-c", "budget serve -- cat < /dev/zero")
    assert "the client sent a line of more than 100 MB" in result.stderr


def test_a_url_is_refused(project):
    result = run("budget", "serve", "--", "http://localhost/mcp")
    assert (result.returncode, "only a stdio server" in result.stderr) == (2, True)


def test_an_answer_on_its_way_is_delivered_after_the_input_ends(project):
    pong = '{"jsonrpc":"2.0","id":1,"result":{}}'
    server = [sys.executable, "-c", "import sys; sys.stdin.read(); print(sys.argv[1])", pong]
    result = run("budget", "serve", "--", *server, input=PING)
    assert (result.returncode, result.stdout.strip(), result.stderr) == (0, pong, "")


def test_a_command_that_cannot_start(project):
    result = run("budget", "serve", "--", "./absent", "--flag")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("error: cannot start `./absent`: ")


def test_without_the_extra_it_says_what_to_install(project):
    script = (
        "import sys; sys.modules['mcp'] = None; import budgetlint.cli.budget as b; exit(b.main())"
    )
    result = run(sys.executable, "-c", script, "serve")
    assert result.returncode == 2
    assert "needs the `mcp` extra" in result.stderr


@posix_only
@pytest.mark.parametrize("words", ["serve", "serve -- cat", "preview", "contract"])
def test_a_closed_standard_input_is_refused(project, words):
    result = run("sh", "-c", f"exec budget {words} <&-")
    assert (result.returncode, "standard input is closed" in result.stderr) == (2, True)
