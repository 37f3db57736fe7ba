"""Our answers to the cases that tests/agents/codex puts to the real Codex, in the same form."""

from pathlib import Path

from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.runtimes.codex.budget import project_instructions
from budgetlint.runtimes.registry import handshake_of, open_budget
from tests.agents.samples import expand, fingerprint

USER = "home/.codex/config.toml"
PROJECT = "project/.codex/config.toml"
PROBE = {"tool": "Bash", "input": [["{n}\n", 12000]]}
"""An output that every limit cuts in its own way."""


def trust(folder="project", level="trusted"):
    return f'[projects."@ROOT@/{folder}"]\ntrust_level = "{level}"\n'


def budget_of(case, sandbox, monkeypatch):
    sandbox.write(case["files"])
    sandbox.enter(monkeypatch, case.get("cwd", "project"), case.get("env"))
    flags = {"profile": case["profile"]} if case.get("profile") else {}
    return open_budget(Selection(Path.cwd(), runtime="codex", flags=flags))


def shaped(budget, call):
    shaper = budget.shaper(call["tool"])
    shaper.exit_code = call.get("exit_code", 0)
    return fingerprint(shaper.shape(Output(expand(call["input"]))).text)


def session(budget):
    """What shows in a session: the cut, the usable window, and the instructions."""
    if budget.refusals:
        return {"starts": False}
    texts = handshake_of(budget).loaded
    own = sum(text.size for text in texts if text.role == "user instructions")
    loaded = {text.path: text.size for text in texts if text.role == "instructions"}
    texts = [file.text for file in project_instructions(budget) if file.source.path in loaded]
    assert sum(loaded.values()) == len("".join(texts).encode())
    return {
        "starts": True,
        "output": shaped(budget, PROBE),
        "usable_window": budget.settings()["model_context_window"].value * 95 // 100,
        "project_instructions": fingerprint("\n\n".join(texts)),
        "user_instruction_bytes": own,
    }


def written_values(budget):
    """Each value that a file sets, before any clamp."""
    return {
        name: setting.value
        for name, setting in budget.stacked.items()
        if setting.span and name != "project_root_markers" and setting.value != []
    }


def verdict(budget):
    """What our message on a file's one fault says that Codex does."""
    if budget.refusals:
        return "refuses"
    messages = "".join(finding.message for finding in budget.warnings)
    return "warns" if "with a warning" in messages else "silent"
