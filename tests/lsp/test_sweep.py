"""Every key of every example gets every request, and no edit on offer breaks its file."""

import io
import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from budgetlint.core.config.schema import load_schema, schema_names
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Collection
from budgetlint.core.workspace import Workspace
from budgetlint.lint.catalogue import all_rules
from budgetlint_lsp.analysis.analysed_file import analyse
from tests.support import ROOT, run, write
from tests.test_docs import BLOCK, PAGES


def as_yaml(value):
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    yaml.dump(json.loads(json.dumps(value)), text)
    return text.getvalue()


def as_json(value):
    return json.dumps(value, indent=2)


def as_toml(table, path=()):
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    names = {key: key if re.fullmatch(r"[\w-]+", key) else json.dumps(key) for key in table}
    lines = [f"[{'.'.join(path)}]\n"] if path else []
    lines += [f"{names[key]} = {json.dumps(table[key])}\n" for key in table if key not in tables]
    return "".join(lines + [as_toml(tables[key], (*path, names[key])) for key in tables])


def frontmatter(**required):
    return lambda value: f"---\n{as_yaml(required | value)}---\nWork.\n"


NAMED = frontmatter(name="a", description="Works")
PLACES = {
    "agent": [("a.md", frontmatter(name="a", abbyfile={}))],
    "agent_first_block": [
        (
            "a.md",
            lambda value: f"---\n{as_yaml({'name': 'a'} | value)}---\n\n---\ntools: Read\n---\n",
        )
    ],
    "agent_second_block": [
        ("a.md", lambda value: "---\nname: a\n---\n\n" + frontmatter(tools="Read, Bash")(value))
    ],
    "claude_agent": [(".claude/agents/a.md", NAMED)],
    "claude_mcp": [(".mcp.json", as_json)],
    "claude_settings": [(".claude/settings.json", as_json)],
    "claude_skill": [(".claude/skills/a/SKILL.md", NAMED)],
    "codex_config": [(".codex/config.toml", as_toml)],
    "gemini_agent": [(".gemini/agents/a.md", NAMED)],
    "gemini_settings": [(".gemini/settings.json", as_json)],
    "manifest": [("Abbyfile", lambda value: as_yaml({"version": "1", "agents": {}} | value))],
    "omnicore": [
        ("a.py", lambda value: f"import omnicoreagent\nagent_config = {value!r}\n"),
        ("a.json", lambda value: as_json({"agent_config": {"tool_offload": {}} | value})),
        ("a.yaml", lambda value: as_yaml({"agent_config": {"tool_offload": {}} | value})),
    ],
    "opencode_agent": [(".opencode/agents/a.md", frontmatter())],
    "opencode_config": [("opencode.json", as_json)],
    "overrides": [(".abbyfile/a/config.yaml", as_yaml)],
}
PARTS_OF_OTHERS = {"context_budget", "memory_limits", "return_contract", "sandbox"}
NOT_SERVED = {"options"}


def example_of(field):
    """A value that has every key of the schema, and one entry wherever users choose the names."""
    given = next(iter(field.schema.get("examples", [])), field.default)
    if field.type != "object":
        return given
    members = {name: example_of(child) for name, child in field.properties.items()}
    if chosen := next((name for name in [*(given or ()), "a"] if name not in members), None):
        members[chosen] = field.child(chosen) and example_of(field.child(chosen))
    return {name: value for name, value in members.items() if value not in (None, {})}


def samples():
    for page in PAGES:
        for _, _, title, body in BLOCK.findall(page.read_text("utf-8")):
            if title and not title.startswith(("..", "~")):
                yield f"{page.name} {title}", {title: body}
    for rule in all_rules().values():
        yield f"rule {rule.name}", dict(rule.bad)
    for name, places in PLACES.items():
        for key, value in example_of(load_schema(name)).items():
            for path, written in places:
                yield f"{name} {key} {path}", {path: written({key: value})}


def entries(node):
    for entry in node.entries if isinstance(node, Collection) else ():
        yield entry
        yield from entries(entry.value)


def cursors_for_completion(text, root):
    """The text with the cursor in each key and value, and on a new line above and below a key."""
    for entry in entries(root):
        offsets = [node.start + 1 for node in (entry.key, entry.value) if node]
        yield from (f"{text[:at]}‸{text[at:]}" for at in offsets if text[at - 1] not in "[{-")
        line_start = text.rfind("\n", 0, entry.start) + 1
        indent = text[line_start : entry.start]
        if entry.key and not indent.strip():
            yield f"{text[:line_start]}{indent}‸\n{text[line_start:]}"
            if not isinstance(entry.value, Collection) and text.startswith("\n", entry.end):
                yield f"{text[: entry.end]}\n{indent}‸{text[entry.end :]}"


def sweep(editor, name):
    """Returns how many edits were applied."""
    file = editor.open(name, Path(name).read_bytes().decode(errors="replace"))
    text, path = file.text, Path(name).absolute()
    subject = analyse(Source(path, text), Workspace())
    roots = [document.root for document in subject.documents] if subject else []
    file.hints(), file.symbols(), file.lenses()
    for entry in (entry for root in roots for entry in entries(root)):
        for node in filter(None, (entry.key, entry.value)):
            file.cursor = file.positions.position(node.start)
            file.hover(), file.definitions()
    everywhere = file.positions.range(0, len(text))
    edits = filter(None, (getattr(each, "edit", None) for each in file.actions(span=everywhere)))
    results = [file.edited(edit.changes[file.uri]) for edit in edits]
    for marked in (each for root in roots for each in cursors_for_completion(text, root)):
        file.change(marked)
        results += [file.completed(item).replace("‸", "") for item in file.completions().values()]
    file.close()
    if not roots or None in roots:
        return 0
    for result in set(results):
        documents = subject.with_source(Source(path, result)).documents
        assert None not in [document.root for document in documents], result
    return len(results)


@pytest.mark.parametrize(
    ("name", "files"), list(samples()), ids=lambda each: each if isinstance(each, str) else ""
)
def test_no_request_fails_and_no_edit_breaks_the_file(editor, project, name, files):
    write(project, {path: text.encode(errors="surrogateescape") for path, text in files.items()})
    edits = sum(sweep(editor, path) for path in files)
    assert edits or name.split()[0] not in PLACES


def test_every_schema_is_swept():
    assert set(schema_names()) == PLACES.keys() | PARTS_OF_OTHERS | NOT_SERVED


@pytest.mark.parametrize(
    "example",
    sorted(path for path in ROOT.glob("examples/*/") if path.name != "transcripts"),
    ids=lambda path: path.name,
)
def test_the_example_projects(editor, project, example):
    files = {
        str(path.relative_to(example)): path.read_bytes()
        for path in example.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    write(project, files)
    assert sum(sweep(editor, name) for name in files)


def test_a_sub_agent_whose_limits_the_hook_enforces(editor, project):
    key = {"context_budget": example_of(load_schema("claude_agent"))["context_budget"]}
    write(project, {".claude/agents/a.md": NAMED(key)})
    assert run("budget", "hook", "install", "--runtime", "claude-code").returncode == 0
    assert sweep(editor, ".claude/agents/a.md")
