"""The sandbox hides this machine, and the mock model can drive all that the other tests need."""

import os
from pathlib import Path

from tests.agents.claude.driver import bash
from tests.agents.claude.model import Task
from tests.agents.mock_model import Call
from tests.agents.sandbox import MCP_STUB


def test_the_sandbox_hides_this_machine(claude, monkeypatch, tmp_path):
    monkeypatch.setenv("OUTSIDE", "1")
    assert "OUTSIDE" not in claude.shell("env; cat /proc/1/environ")
    assert claude.shell(f"test ! -e {tmp_path} -a ! -e {Path.home()}; ls -A ~") == ""
    assert set(claude.shell("ls /etc").split()) <= {"alternatives", "ld.so.cache", "passwd"}
    assert claude.shell("readlink /proc/self/ns/net").strip() != os.readlink("/proc/self/ns/net")


def test_a_session_with_a_shell_a_server_and_a_sub_agent(claude):
    claude.write(
        {"project/.claude/agents/a.md": "---\nname: a\ndescription: Helps\n---\nBe brief."}
    )
    task = Task("a", [[bash("echo inner")], "The report"])
    emit = Call("mcp__stub__emit", claude.stub_returning("served"))
    turns = [
        [bash("echo ${ZSH_VERSION:+zsh}; budget --version"), emit, task],
        lambda outputs: [bash(f"echo {outputs[1]} again")],
    ]

    session = claude.converse(turns, servers={"stub": MCP_STUB}, env={"SHELL": "/usr/bin/zsh"})

    shell, served, report, again = session.outputs
    assert shell.startswith("zsh\nbudget")
    assert (served, again) == ("served", "served again")
    assert "The report" in report
    assert task.outputs == ["inner"]
    assert "Be brief." in task.first_text
    assert "Bash" in session.tools


def test_compaction_is_seen(claude):
    claude.write({"project/.claude/settings.json": {"autoCompactWindow": 100_000}})
    session = claude.converse([[bash("true")]] * 4, input_tokens=[10, 60_000, 70_000, 10])
    assert session.compacted_after == [3]
