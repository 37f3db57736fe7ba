"""Record what a release offers and stores: `python -m tests.releases.record CHECKOUT`.

It runs that checkout's commands in an empty HOME and project, and writes COMMIT.json beside this
file: the public surface, every file left on disk, and what the release answered on reading them.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import git, run, write

ROOT_MARK = "<ROOT>"
AGENT = """\
---
name: {}
description: Reads logs
abbyfile:
  tools: [Read, Bash]
{}  context_budget: {{on_overflow: spill, max_output_lines: 20, head_lines: 5, tail_lines: 5}}
---

Find the first failure.
"""
OPTIONS = """\
exclude = ["vendor/"]
select = ["unknown-key", "invalid-type", "zero-ignored", "unknown-tool", "over-policy"]
ignore = ["invalid-type"]
extra-tools = ["github_*"]
severity = { zero-ignored = "error" }
per-file-ignores = { "legacy/*.md" = ["unknown-key"] }

[TABLE]
max-output-lines = 1000
max-output-bytes = 65536
summary-lines = 25
strategies = ["head-tail"]
require-return-contract = true
return-fields = ["verdict"]
"""
FAULTY = """\
---
name: faulty
description: Has a fault for each option
abbyfile:
  tools: [Read]
  context_budget:
    max_output_byte: 9000
    head_lines: 0  # budgetlint: ignore[zero-ignored]
    tail_lines: 0
    summary_lines: 90
    on_overflow: passthrough
    per_tool: {github_search: {head_lines: 5}, no_such_tool: {head_lines: 5}}
---

Work.
"""
LOG = "".join(f"line {number}: café\r\n" for number in range(40))
WRITTEN = {
    "log.txt": LOG,
    "binary.log": LOG.encode("latin-1"),
    "agent.py": 'import omnicoreagent\n\nagent_config = {"tool_offload": {}}\n',
    "agents/keeper.md": AGENT.format("keeper", "  memory: project\n"),
    "agents/plain.md": AGENT.format("plain", ""),
    "own/budgetlint.toml": OPTIONS.replace("TABLE", "policy"),
    "shared/pyproject.toml": "[tool.budgetlint]\n"
    + OPTIONS.replace("TABLE", "tool.budgetlint.policy"),
    **{
        f"{folder}/{name}": FAULTY
        for folder in ("own", "shared")
        for name in ("faulty.md", "legacy/faulty.md", "vendor/faulty.md")
    },
}
OVERRIDES = {
    "model": "opus",
    "tool_timeout": "90s",
    "context_budget.max_output_bytes": "64KB",
    "context_budget.summary_lines": "12",
    "context_budget.eager_instructions": "true",
    "sandbox.allowed_dirs": ".,/srv",
    "sandbox.max_command_timeout": "5m",
    "memory_limits.max_keys": "50",
    "memory_limits.ttl": "36500d",
    "command_policy.denied_substrings": "rm -rf,sudo",
}
KEEPER, PLAIN, OMNICORE = (
    ["-a", name] for name in ("agents/keeper.md", "agents/plain.md", "agent.py")
)
CLAUDE = ["--runtime", "claude-code"]
STORING = [
    ["init", "starter", "-o", "agents/starter.md"],
    ["subagent", "-a", "agents/starter.md"],
    *(["config", "set", field, value, *KEEPER] for field, value in OVERRIDES.items()),
    ["config", "set", "threshold_bytes", "400", *OMNICORE],
    ["hook", "install"],
    ["config", "set", "bash.maxBytes", "500", *CLAUDE],
    ["config", "set", "bash.preserveStart", "false", *CLAUDE],
    ["config", "set", "bash.truncationMessage", "[cut here]", *CLAUDE],
    ["config", "set", "read.maxBytes", "20KB", *CLAUDE, "--scope", "user"],
    ["config", "set", "mcp__github__search.maxBytes", "8KB", *CLAUDE, "--scope", "local"],
    ["preview", "log.txt", "--save", *KEEPER],
    ["preview", "binary.log", "--save", *PLAIN],
    ["preview", "log.txt", "--save", "--tool", "query", *OMNICORE],
    ["run", *CLAUDE, "--", "cat", "log.txt", "binary.log"],
]
STORES = [KEEPER, PLAIN, OMNICORE, CLAUDE]
READING = [
    *(["budget", "config", "get", "--json", *selection] for selection in STORES),
    *(["budget", "spill", "list", "--json", *selection] for selection in STORES),
    ["budget", "memory", "status", "--json", *KEEPER],
    ["budget", "subagent", "--check", "-a", "agents/starter.md"],
    *(["budgetlint", "--format=json", path] for path in ("own", "shared", ".claude", "agents")),
]
_CHOICES = """
from tests.test_public_surface import PARSERS
for name, parser in PARSERS.items():
    for action in parser._actions:
        if action.choices and action.option_strings:
            print(name, action.option_strings[-1], *action.choices, sep="\\t")
"""


def record(checkout, root):
    packages = root / "packages"
    packages.mkdir()
    (packages / "budgetlint_schema").symlink_to(checkout / "schema")
    environ = {
        "HOME": str(root / "home"),
        "BUDGETLINT_SYSTEM_ROOT": str(root / "system"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
        "PYTHONPATH": f"{checkout}{os.pathsep}{packages}",
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def ask(*command):
        return run(*command, input=b"", cwd=root / "project", env=environ)

    def text(data):
        return data.decode(errors="surrogateescape").replace(str(root), ROOT_MARK)

    write(root / "project", WRITTEN)
    (root / "home").mkdir()
    imported = ask(sys.executable, "-c", "import budgetlint; print(budgetlint.__file__)")
    assert text(imported.stdout).startswith(str(checkout))
    for arguments in STORING:
        stored = ask("budget", *arguments)
        assert stored.returncode == 0, (arguments, stored.stderr)
    reading = list(READING)
    for selection in STORES:
        for entry in json.loads(ask("budget", "spill", "list", "--json", *selection).stdout):
            names = dict.fromkeys((entry["id"], entry["uri"].replace(str(root), ROOT_MARK)))
            reading += (["budget", "spill", "read", name, *selection] for name in names)
    answers = []
    for command in reading:
        done = ask(*(word.replace(ROOT_MARK, str(root)) for word in command))
        assert done.returncode in (0, 1), (command, done.stderr)
        answers.append({"command": command, "exit": done.returncode, "out": text(done.stdout)})
    choices = subprocess.check_output([sys.executable, "-c", _CHOICES], cwd=checkout, env=environ)
    files = (path for top in ("home", "project") for path in sorted((root / top).rglob("*")))
    return {
        "surface": (checkout / "tests/public_surface.txt").read_text("utf-8").splitlines(),
        "choices": [line.split("\t") for line in choices.decode().splitlines()],
        "json_fields": (checkout / "tests/json_outputs.txt").read_text("utf-8").splitlines(),
        "files": {
            path.relative_to(root).as_posix(): text(path.read_bytes())
            for path in files
            if path.is_file() and path.parent.name != "locks"
        },
        "answers": answers,
    }


if __name__ == "__main__":
    checkout = Path(sys.argv[1]).resolve()
    commit = git(checkout, "rev-parse", "--short=7", "HEAD").strip()
    with tempfile.TemporaryDirectory() as folder:
        recorded = record(checkout, Path(folder).resolve())
    Path(__file__).with_name(f"{commit}.json").write_text(json.dumps(recorded, indent=1) + "\n")
