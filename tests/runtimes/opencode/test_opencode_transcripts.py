"""OpenCode's database of sessions."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.enforce.replay.replaying import replay_json
from tests.support import run, write

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id, parent_id, directory);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, time_created, data);
"""


@pytest.fixture
def database(home):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db", isolation_level=None)) as connection:
        connection.executescript(SCHEMA)
        yield connection


def add_session(database, name, folder, sizes, first_time=0):
    """One response with one tool result for each size of context. None is a compaction."""
    database.execute("INSERT INTO session VALUES (?, NULL, ?)", (name, str(folder)))
    for time, size in enumerate(sizes, first_time):
        tokens = {"input": 100, "cache": {"read": (size or 1000) - 150, "write": 50}}
        message = {"role": "assistant", "providerID": "p", "modelID": "m-1.5", "tokens": tokens}
        state = {"status": "completed", "input": {"command": "ls"}, "output": "12345"}
        part = {"type": "tool", "tool": "bash", "callID": "c", "state": state}
        if size is None:
            message, part = message | {"summary": True}, {"type": "text", "text": "Summary."}
        row = f"{name}-{time}", name, time
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (*row, json.dumps(message)))
        database.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", (time, *row, json.dumps(part)))


@pytest.mark.parametrize("is_running", [True, False])
def test_the_projects_sessions_are_read_and_no_file_is_left(project, home, database, is_running):
    add_session(database, "ours", project / "src", [1000, 1000, None, 1000])
    add_session(database, "fork", project, [1000, 1000])
    add_session(database, "other", f"{project}-2", [7000], first_time=9)
    if not is_running:
        database.close()
    before = sorted(home.rglob("*.db*"))
    report = replay_json()
    assert (report["runtime"], report["requests"], report["input_tokens"]) == ("opencode", 4, 4000)
    assert (report["cache"]["read_tokens"], report["cache"]["written_tokens"]) == (3400, 200)
    assert (report["tool_results"], report["carried_bytes_before"]) == (3, 5 * (2 + 1))
    assert replay_json(before[0])["input_tokens"] == 11_000
    assert sorted(home.rglob("*.db*")) == before


def test_a_database_of_another_form_is_an_error_that_names_it(project, database):
    database.execute("DROP TABLE session")
    result = run("budget", "replay")
    assert result.returncode == 1
    assert "opencode.db as a database of OpenCode 1.x: no such table: session" in result.stderr


def test_long_sessions_get_a_limit_for_their_model(project, database):
    for number in range(5):
        add_session(database, f"s{number}", project, range(9000, 600_000, 3000), 1000 * number)
    [advice] = replay_json("--suggest")["advice"]
    assert (advice["field"], advice["command"]) == ("provider.p.models.m-1.5.limit.input", None)
    # There is nothing to paste: OpenCode refuses a `limit` without the model's own figures.
    assert f"set `{advice['field']}` to {advice['value']}." in advice["edit"]
    assert "{" not in advice["edit"]


def test_the_projects_skills_stand_in_for_a_start_that_is_not_recorded(project, database):
    skill = "---\nname: idle\ndescription: " + "Sorts pebbles. " * 50 + "\n---\nSort.\n"
    write(project, {".opencode/skills/idle/SKILL.md": skill})
    for number in range(5):
        add_session(database, f"s{number}", project, [5000, 5100], 1000 * number)
    [advice] = replay_json("--suggest")["advice"]
    assert (advice["field"], advice["value"]) == ("permission.skill", {"idle": "deny"})
