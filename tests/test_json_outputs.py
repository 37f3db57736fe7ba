"""The fields of each JSON output. A line of the pinned file may be added, but never removed."""

import json
import re
import shutil

from tests.support import ROOT, commit, run, write

AGENT = ["-a", "examples/team/agents/test-runner.md"]
OMNICORE = ["-a", "examples/omnicore/agent.py"]
LOG = "error: a line\n" * 3000
COMMANDS = {
    "config get": ["head_lines", *AGENT],
    "preview": ["log.txt", "--save", *AGENT],
    "spill list": AGENT,
    "memory status": AGENT,
    "contract": ["log.txt", *AGENT],
    "handshake": AGENT,
    "replay": ["examples/transcripts", "--suggest", "--set", "max_output_bytes=2KB", *AGENT],
    "show": ["examples/omnicore"],
    "diff": [],
    "history": ["examples/omnicore/chat.json", *OMNICORE],
}
USERS_OWN = re.compile(r"history \.messages\[\]\..*|replay \.advice\[\]\.value\..*")


def fields(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")} | {path}
    if isinstance(value, dict):
        names = {key: "NAME" if path.endswith((".tools", ".exceeded")) else key for key in value}
        return {path}.union(*(fields(value[key], f"{path}.{names[key]}") for key in value))
    return {path}


def test_the_fields_are_the_pinned_ones(project):
    shutil.copytree(ROOT / "examples", project / "examples")
    write(project, {"log.txt": LOG})
    commit(project)
    write(project, {".claude/settings.json": '{"toolOutputLimits": {"bash": {"maxBytes": 9000}}}'})
    outputs = {"budgetlint": run("budgetlint", "--format=json").stdout}
    for name, arguments in COMMANDS.items():
        outputs[name] = run("budget", *name.split(), *arguments, "--json").stdout
    found = [
        f"{name} {field}"
        for name, text in outputs.items()
        for field in sorted(fields(json.loads(text)) - {"", "[]"})
        if not USERS_OWN.match(f"{name} {field}")
    ]
    assert found == (ROOT / "tests/json_outputs.txt").read_text("utf-8").splitlines()


def test_every_json_output_is_pinned():
    surface = (ROOT / "tests/public_surface.txt").read_text("utf-8")
    assert sorted(re.findall(r"(?m)^budget ([a-z ]+) --(?:.*--)?json", surface)) == sorted(COMMANDS)
