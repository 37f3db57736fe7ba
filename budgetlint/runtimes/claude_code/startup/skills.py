"""Skills and commands: which ones a session has, and what the listing of them costs."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from budgetlint.core.config.document import Document
from budgetlint.core.config.layers import Layer
from budgetlint.core.config.schema import load_schema
from budgetlint.core.handshake import LoadedText
from budgetlint.core.output.tokens import BYTES_PER_TOKEN
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.claude_code.agents.frontmatter import body_of
from budgetlint.runtimes.claude_code.agents.lenient_yaml import frontmatter_document
from budgetlint.runtimes.claude_code.plugins import Plugin, markdown_in
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.startup.limits import DESCRIPTION_CAP, SKILL_FILE

SCHEMA = load_schema("claude_skill")
_WINDOW_TOKENS = 200_000
_PARAGRAPH = re.compile(r"\S.*(?:\n.*\S.*)*")


class Skill:
    def __init__(self, name: str, source: Source, *, in_plugin: bool = False) -> None:
        self.name = name
        self.path = source.path
        self.document = frontmatter_document(source, SCHEMA)
        self._in_plugin = in_plugin

    @property
    def body(self) -> str:
        return body_of(self.document.source.text)

    @property
    def is_for_users_only(self) -> bool:
        return self.document.value.get("disable-model-invocation") is True

    @property
    def written_texts(self) -> list[str]:
        """Those of `description` and `when_to_use` that there are."""
        texts = (self.document.value.get(key) for key in ("description", "when_to_use"))
        return [text.strip() for text in texts if isinstance(text, str) and text.strip()]

    def listed_as(self, settings: Layer) -> str:
        """`on`, `name-only`, or another word for a skill that the model is not told of."""
        override = None if self._in_plugin else settings.get(f"skillOverrides.{self.name}")
        return "off" if self.is_for_users_only else override.value if override else "on"


class _Entry(NamedTuple):
    path: Path
    name_line: str
    description: str
    cut: str


def skills_of(project: str, plugins: Iterable[Plugin], files: WorkspaceFiles) -> dict[str, Skill]:
    """The skills by name. The user's beats the project's, and a skill beats a command."""
    homes = [os.path.join(folder, ".claude") for folder in files.project_folders(project)]
    homes = [*filter(None, [files.user_folder]), *homes]
    found = [
        *_skill_files("", [os.path.join(home, "skills") for home in homes], files),
        *_command_files("", [os.path.join(home, "commands") for home in homes], files),
    ]
    own = {name for name, _ in found}
    for plugin in plugins:
        found += _skill_files(f"{plugin.name}:", plugin.skill_paths, files)
        found += _command_files(f"{plugin.name}:", plugin.command_paths, files)
    skills: dict[str, Skill] = {}
    for name, path in found:
        if name not in skills and (text := files.text(path)):
            skills[name] = Skill(name, Source(Path(path), text), in_plugin=name not in own)
    return skills


def _skill_files(
    prefix: str, folders: list[str], files: WorkspaceFiles
) -> Iterator[tuple[str, str]]:
    for folder in folders:
        children = files.children(folder)
        is_one_skill = prefix and SKILL_FILE in children
        for own in [folder] if is_one_skill else [os.path.join(folder, each) for each in children]:
            yield prefix + os.path.basename(own), os.path.join(own, SKILL_FILE)


def _command_files(
    prefix: str, paths: list[str], files: WorkspaceFiles
) -> Iterator[tuple[str, str]]:
    for listed in paths:
        for path in markdown_in([listed], files):
            below = os.path.basename(path) if path == listed else os.path.relpath(path, listed)
            yield prefix + below.removesuffix(".md").replace(os.sep, ":"), path


def skill_listing(skills: Iterable[Skill], settings: Layer) -> tuple[list[LoadedText], list[str]]:
    """One text for each listed skill, and a warning if they do not all fit."""
    entries = list(_entries(skills, settings))
    budget, origin = _listing_budget(settings)
    names = sum(len(entry.name_line) for entry in entries)
    whole, room = names + sum(len(entry.description) for entry in entries), budget - names
    loaded, dropped = [], 0
    for path, name_line, description, cut in entries:
        if description and len(description) > room:
            description, cut, dropped = "", "its description, or another's", dropped + 1
        room -= len(description)
        loaded.append(
            LoadedText("skill listing", path, len((name_line + description).encode()), cut)
        )
    warning = (
        f"the skill listing needs {whole:,} characters and has {budget:,} ({origin}), so about "
        f"{dropped:,} of {len(entries):,} skills lose their descriptions: the least used ones"
    )
    return loaded, [warning] if dropped else []


def _entries(skills: Iterable[Skill], settings: Layer) -> Iterator[_Entry]:
    cap = settings[DESCRIPTION_CAP].value
    for skill in skills:
        state = skill.listed_as(settings)
        if state == "name-only":
            yield _Entry(skill.path, f"- {skill.name}\n", "", "")
        elif state == "on":
            text = " ".join(skill.written_texts) or _first_paragraph(skill.body)
            cut = f"{len(text) - cap:,} characters of its description" if len(text) > cap else ""
            yield _Entry(skill.path, f"- {skill.name}\n", f": {text[:cap]}", cut)


def _first_paragraph(body: str) -> str:
    paragraph = _PARAGRAPH.search(body)
    return paragraph[0] if paragraph else ""


def _listing_budget(settings: Layer) -> tuple[int, str]:
    """The skill listing's room in characters, and where the figure comes from."""
    fixed = settings["env.SLASH_COMMAND_TOOL_CHAR_BUDGET"]
    if fixed.origin != "default" and fixed.value:
        return fixed.value, "SLASH_COMMAND_TOOL_CHAR_BUDGET"
    fraction = settings["skillListingBudgetFraction"].value
    origin = f"skillListingBudgetFraction of {fraction}, if the window is 200K"
    return round(fraction * _WINDOW_TOKENS * BYTES_PER_TOKEN), origin


def skill_documents(source: Source) -> list[Document]:
    return [Skill(source.path.parent.name, source).document]
