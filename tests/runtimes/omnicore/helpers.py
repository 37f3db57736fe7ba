"""What the OmniCoreAgent test modules share."""

import json
import re
from pathlib import Path

from budgetlint.core.budget import Selection
from budgetlint.core.output.output import Output
from budgetlint.core.syntax.source import Source
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.omnicore.budget import of_document
from budgetlint.runtimes.omnicore.documents import agent_configs


def budget_of(config, tokens=None, **options):
    source = Source(Path("agent.py").absolute(), f"agent_config = {config!r}\n")
    return of_document(
        agent_configs(source)[0],
        Workspace(),
        Selection(Path.cwd(), flags={"tokens": tokens}, **options),
    )


def undated(text):
    return re.sub(r"_[0-9]{8}_[0-9]{6}_", "_YYYYMMDD_HHMMSS_", text)


def shape_case(case, tokens):
    """Offload a recorded case's data into ./workspace."""
    given = case["input"]
    data = given["data"]
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    budget = budget_of({"tool_offload": given["config"]}, tokens=tokens)
    return budget.shaper(given["tool"]).shape(Output(text), save=True), text


def check_offload_case(case, tokens):
    expected, workspace = case["expected"], str(Path("workspace").resolve())
    shaped, text = shape_case(case, tokens)
    assert shaped.changed == expected["offloaded"]
    assert undated(shaped.text).replace(workspace, "<WS>") == expected.get("observation", text)
    if shaped.changed:
        assert undated(shaped.uri).replace(workspace, "<WS>") == expected["file"]
        assert Path(shaped.uri).read_bytes() == text.encode()


def chat(count, words="alpha beta gamma delta"):
    return [{"role": ("user", "assistant")[n % 2], "content": words} for n in range(count)]


def call(*ids):
    calls = [
        {"id": i, "type": "function", "function": {"name": "f", "arguments": "{}"}} for i in ids
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def result(call_id, content="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}
