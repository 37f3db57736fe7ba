"""A generated sub-agent that no longer matches the agent that it was made from."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from budgetlint.core.errors import UsageError
from budgetlint.core.findings import Finding, Related, Rule
from budgetlint.core.syntax.edits import common_prefix_length
from budgetlint.core.syntax.source import Source, Span, relative_path
from budgetlint.core.wording import printable, quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.manifest import Listing
from budgetlint.runtimes.abbyfile.project import project_agents, subagent_file
from budgetlint.runtimes.abbyfile.resolve import BLOCK, Resolution
from budgetlint.runtimes.abbyfile.subagent import emitted_from, marked_version, render

_SOURCE = {"tester.md": "---\nname: tester\nabbyfile:\n  tools: [Read]\n---\nRun the tests.\n"}
_OLD = "---\nname: tester\ndescription: Tests\n---\nTest.\n<!-- abbyfile: tester v0.1.0 -->\n"
STALE_SUBAGENT = Rule(
    "stale-subagent",
    "warning",
    "A generated sub-agent differs from its agent",
    "Claude Code runs the generated file, so a change to the agent's prompt, tools or return "
    "contract does not reach it until `budget subagent` or `abby build --subagent` runs again.",
    bad=_SOURCE | {".claude/agents/tester.md": _OLD},
    good=_SOURCE,
)


def check_generated(
    agent: Agent, listing: Listing | None, workspace: Workspace
) -> Iterator[Finding]:
    name = listing.key if listing else agent.name
    generated = _generated_from(agent, name, listing, workspace)
    if generated is None or any(document.findings for document in agent.documents):
        return
    version = (listing and listing.version) or marked_version(generated.text) or ""
    summary = Resolution(agent).compiled[f"{BLOCK}.summary_lines"]
    try:
        expected = render(agent, name, summary.value or summary.field.default, version)
    except UsageError:
        return  # no file can be generated with this version
    written, expected = (text.replace("\r\n", "\n") for text in (generated.text, expected))
    if written != expected:
        line = written.count("\n", 0, common_prefix_length(written, expected))
        start = generated.line_starts[line]
        command = f"budget subagent -a {shlex.quote(relative_path(agent.source.path))}"
        yield STALE_SUBAGENT.at(
            agent.key_span(None),
            f"{quote(relative_path(generated.path))} was generated from this agent and no longer "
            "matches it, so Claude Code runs the old text",
            f"Run `{printable(command)}`",
            related=[
                Related(Span(generated, start, generated.line_end(start)), "first difference")
            ],
        )


def _generated_from(
    agent: Agent, name: str, listing: Listing | None, workspace: Workspace
) -> Source | None:
    """The sub-agent beside the manifest or, without one, in the nearest `.claude` folder."""
    path = agent.source.path
    root = listing.manifest.source.path.parent if listing else workspace.above(path, _claude_root)
    if root is None or not name.isprintable() or (file := subagent_file(root, name)) == path:
        return None
    generated = workspace.read(file) if workspace.is_file(file) else None
    if generated is None or emitted_from(generated.text) != name:
        return None
    if not listing:  # another agent of this name may be the source
        agents = workspace.remember((project_agents, root), lambda: project_agents(root, workspace))
        if [each.path for each in agents if each.name == name] != [path]:
            return None
    return generated


def _claude_root(workspace: Workspace, folder: Path) -> Path | None:
    return folder if folder != workspace.home and workspace.is_folder(folder / ".claude") else None
