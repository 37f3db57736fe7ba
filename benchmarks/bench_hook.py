"""The hook on one event, against an interpreter that does nothing.

Whole processes, run in turns; the medians are compared. User, project and local settings all exist.
Each kind of sub-agent is the last of the project's 20, or of 200. The hook caches what the settings
say, so only the last row, with the cache off, shows the first call after a change.
An editable install makes every start of Python slower, which flatters the ratio, so both sides run
in an environment that holds a plain copy of the package and the `budget` script as pip writes it,
and finds the dependencies through one more path.
"""

import compileall
import json
import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import budgetlint_schema

import budgetlint
from benchmarks.measure import compare, report_ratio, scratch
from budgetlint.core.cache import OFF_VARIABLE

RUNS = 40
UNDER_TARGET, OVER_TARGET = 3, 7
SCRIPT = "import re\nimport sys\nfrom budgetlint.cli.budget import main\nsys.exit(main())\n"
LIMITS = {"bash": {"maxBytes": 10240}, "read": {"maxBytes": 51200}}
RESPONSES = {
    "Bash": {"stdout": "a line of the log\n" * 200, "stderr": "", "interrupted": False},
    "Read": {"type": "text", "file": {"content": "a line of the file\n" * 2500, "startLine": 1}},
}
STEPS = "".join(f"step {number:04} went as planned\n" for number in range(400))
LONG = {"stdout": f"{STEPS}error: no such column\n{STEPS}", "stderr": "", "interrupted": False}
PROMPT = "Do the work, and say what you did.\n" * 200
BUDGET = "context_budget:\n  max_output_lines: 500\n  max_output_bytes: 8192\n"
AGENT_FILES = {
    ".claude/agents/plain.md": f"---\nname: plain\ndescription: Tests.\n{BUDGET}---\n{PROMPT}",
    ".claude/agents/emitted.md": (
        f"---\nname: emitted\ndescription: Tests.\n---\n{PROMPT}<!-- abbyfile: emitted v1 -->\n"
    ),
    "agents/emitted.md": f"---\nname: emitted\n---\n\n---\ntools: Bash\n{BUDGET}---\n{PROMPT}",
    "Abbyfile": "agents:\n  emitted:\n    path: agents/emitted.md\n    version: 0.1.0\n",
}


def bare_python(folder: Path) -> str:
    venv.create(folder, symlinks=True)
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    package = Path(paths["purelib"], "budgetlint")
    shutil.copytree(Path(budgetlint.__file__).parent, package)
    shutil.copytree(Path(budgetlint_schema.__file__).parent, package.with_name("budgetlint_schema"))
    package.with_name("dependencies.pth").write_text(sysconfig.get_path("purelib"))
    compileall.compile_dir(package.parent, quiet=1)
    return str(Path(paths["scripts"], "python"))


def main() -> None:
    with scratch() as home:
        python = bare_python(home / "environment")
        Path("budget").write_text(SCRIPT)
        project = home / "project"
        (project / ".claude").mkdir(parents=True)
        (home / ".claude").mkdir()
        allowed = [f"Bash(tool-{number}:*)" for number in range(100)]
        settings = json.dumps({"permissions": {"allow": allowed}, "toolOutputLimits": LIMITS})
        for folder, name in ((home, ""), (project, ""), (project, ".local")):
            (folder / ".claude" / f"settings{name}.json").write_text(settings)

        def measure(label: str, tool: str, *, is_over: bool = False, **fields: str) -> None:
            event = home / "event.json"
            call = {"tool_name": tool, "tool_response": LONG if is_over else RESPONSES[tool]}
            call |= {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "a"}}
            event.write_text(json.dumps({"cwd": str(project), **call, **fields}))
            command = [python, "budget", "hook"]
            printed = subprocess.check_output(command, input=event.read_bytes())
            assert bool(printed) == is_over
            ours, peer = compare(command, [python, "-c", "pass"], RUNS, event)
            name = f"hook, {label}, {'over' if is_over else 'under'} its limit / `python -c pass`"
            if OFF_VARIABLE in os.environ:
                print(f"| {name} | {ours.seconds / peer.seconds:.2f} | | | no target |")
            else:
                target = OVER_TARGET if is_over else UNDER_TARGET
                report_ratio(name, ours.seconds, peer.seconds, target)

        for tool in RESPONSES:
            measure(tool, tool)
        for name, text in AGENT_FILES.items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text(text)
        for count in (20, 200):
            for number in range(count - 2):
                text = f"---\nname: agent-{number}\ndescription: Helps.\n---\n{PROMPT}"
                (project / f".claude/agents/agent-{number}.md").write_text(text)
            for agent in ("plain", "emitted", "Explore"):
                measure(f"Bash in the {agent} sub-agent of {count}", "Bash", agent_type=agent)
            label = f"Bash in the plain sub-agent of {count}"
            measure(label, "Bash", is_over=True, agent_type="plain")
        os.environ[OFF_VARIABLE] = "1"
        measure("Bash with no cache", "Bash")


if __name__ == "__main__":
    main()
