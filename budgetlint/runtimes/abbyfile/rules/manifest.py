"""The manifest, against the agent files that it lists."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.config.unknown_keys import schema_findings
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding, Related, Rule
from budgetlint.core.syntax.source import Source
from budgetlint.core.wording import quote
from budgetlint.runtimes.abbyfile.files.agent import Agent
from budgetlint.runtimes.abbyfile.files.faults import check_later_documents
from budgetlint.runtimes.abbyfile.files.manifest import Listing, Manifest
from budgetlint.runtimes.abbyfile.rules.checked_budget import example
from budgetlint.runtimes.abbyfile.rules.scalars import says_no_memory


def _project(key: str = "tester", path: str = "tester.md", more: str = "") -> dict[str, str]:
    text = f'version: "1"\nagents:\n  {key}:\n    path: {path}\n    version: 0.1.0\n{more}'
    return {"Abbyfile": text}


_CUSTOM_TOOL = example("custom_tools:\n  - name: vet\n    command: go\n")

MISSING_FILE = Rule(
    "missing-file",
    "error",
    "The manifest lists a file that is not there",
    "`abby build` fails. Paths are relative to the manifest.",
    bad=_project(path="agents/tester.md") | example(""),
    good=_project() | example(""),
)
FILE_ONLY_CONFLICT = Rule(
    "file-only-conflict",
    "error",
    "An agent without a binary has memory or custom tools",
    "Only the binary can serve them, so `abby build` refuses the agent.",
    bad=_project(more="    binary: false\n") | _CUSTOM_TOOL,
    good=_project() | _CUSTOM_TOOL,
)
NAME_MISMATCH = Rule(
    "name-mismatch",
    "warning",
    "The manifest's key is not the agent's `name`",
    "Abbyfile uses the key: it names the binary, the sub-agent and the folder of config.yaml. "
    "Overrides saved under the name in the file are never read.",
    bad=_project(key="runner") | example(""),
    good=_project() | example(""),
)

_REFUSED = "so `abby build` refuses the manifest"


def check_manifest(source: Source, context: Context) -> Iterator[Finding]:
    manifest, workspace = Manifest(source), context.workspace
    yield from schema_findings([manifest.document])
    yield from check_later_documents(manifest.document)
    yield from _check_dependencies(manifest.document)
    for listing in manifest.listings.values():
        try:
            source = workspace.read(listing.path)
        except (OSError, ValueError) as error:
            slot = listing.manifest.slots["agents", listing.key, "path"]
            cause = getattr(error, "strerror", None) or "Not a path"
            yield MISSING_FILE.at(
                listing.manifest.value_span(slot),
                f"{quote(slot.value)} cannot be read ({cause.lower()}), so `abby build` fails",
                "Give the path of the agent's file, relative to the manifest",
            )
        else:
            yield from _check_listing(listing, Agent.as_meant(source))


def _check_dependencies(document: Document) -> Iterator[Finding]:
    agents = document.value.get("agents", {})
    for key, entry in agents.items():
        for index, name in enumerate(entry.get("dependencies", ())):
            span = document.value_span(document.slots["agents", key, "dependencies", index])
            if name == key:
                message = f"{quote(name)} depends on itself, {_REFUSED}"
                yield rules.INVALID_VALUE.at(span, message, "Remove the dependency")
            elif name not in agents:
                message = f"no agent here is called {quote(name)}, {_REFUSED}"
                remedy = did_you_mean(name, agents) or "Add that agent, or remove the dependency"
                yield rules.INVALID_VALUE.at(span, message, remedy)


def _check_listing(listing: Listing, agent: Agent) -> Iterator[Finding]:
    document, path = listing.manifest, ("agents", listing.key)
    names_are_valid = path not in document.invalid and not any(
        ("name",) in block.invalid for block in agent.documents
    )
    if agent.name and agent.name != listing.key and names_are_valid:
        yield NAME_MISMATCH.at(
            document.key_span(document.slots[path]),
            f"the file calls this agent {quote(agent.name)}, but the build and its config "
            f"folder are named {quote(listing.key)}",
            "Use one name in both places",
            related=[Related(agent.key_span(None), "the name in the file")],
        )
    memory = agent.memory_slot if agent.memory and not says_no_memory(agent.memory_slot) else None
    needs = memory or (agent.setting("custom_tools") if agent.custom_tools else None)
    if needs and not listing.binary:
        yield FILE_ONLY_CONFLICT.at(
            document.value_span(document.slots[(*path, "binary")]),
            f"only a binary can serve `{needs.name}`, so `abby build` refuses this agent",
            f"Remove `binary: false`, or the agent's `{needs.name}`",
            related=[Related(agent.key_span(needs), "set here")],
        )
