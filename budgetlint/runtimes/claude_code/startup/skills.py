"""Skills and commands: which ones a session has, and what the listing of them holds."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from budgetlint.core.handshake import LoadedText
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.claude_code.agents.frontmatter import body_of
from budgetlint.runtimes.claude_code.plugins import Plugin, markdown_in
from budgetlint.runtimes.claude_code.reading import WorkspaceFiles
from budgetlint.runtimes.claude_code.settings.values import variable_text
from budgetlint.runtimes.claude_code.startup import unicode
from budgetlint.runtimes.claude_code.startup.limits import DESCRIPTION_CAP, SKILL_FILE
from budgetlint.runtimes.claude_code.startup.markdown import (
    BLANKS,
    fields_of,
    utf16_start,
    waits_for_paths,
)
from budgetlint.runtimes.claude_code.startup.session import SessionSettings

BUILT_IN_SKILLS = {
    "dataviz": 1436,
    "update-config": 690,
    "keybindings-help": 228,
    "code-review": 1060,
    "simplify": 176,
    "fewer-permission-prompts": 163,
    "loop": 336,
    "claude-api": 1170,
    "workflow-authoring": 230,
    "run": 361,
    "plugin-authoring": 255,
    "init": 59,
    "security-review": 71,
}
"""The length of each description, in Claude Code 2.1.358."""
_MAY_LOSE_DESCRIPTION = ("init", "security-review")
_FIRST_LINE_CHARS, _LONGEST_LABEL = 100, 200


class Skill:
    """A SKILL.md, or a command's file."""

    def __init__(
        self, name: str, source: Source, *, in_plugin: bool = False, is_command: bool = False
    ) -> None:
        self.name, self.source, self.path, self.in_plugin = name, source, source.path, in_plugin
        self.is_command = is_command or source.path.name != SKILL_FILE

    @cached_property
    def fields(self) -> Mapping[str, Any]:
        return fields_of(self.source.text)

    @property
    def body(self) -> str:
        return body_of(self.source.text)

    @property
    def is_for_users_only(self) -> bool:
        return self._text("disable-model-invocation").lower() in ("true", "yes", "on", "1")

    @property
    def description(self) -> str:
        """The text for the listing, before it is cut."""
        text = self._text("description").strip(BLANKS) or self._first_line()
        if (when := self.fields.get("when_to_use")) not in (None, ""):
            text += f" - {variable_text(when)}"
        return unicode.cleaned(text).replace("<", "&lt;").replace(">", "&gt;")

    @property
    def second_name(self) -> str | None:
        """The frontmatter's `name`, which the listing shows after the folder's."""
        name = self._text("name")
        if not name or " " in name or (self.is_command and not self.in_plugin):
            return None
        return f"{self.name.rpartition(':')[0]}:{name}" if self.in_plugin else name

    def listed_as(self, settings: SessionSettings) -> str:
        """Return `on`, `name-only`, or another word for a skill that the model is not told of."""
        if self.is_for_users_only:
            return "off"
        if self.in_plugin:
            return "on" if self._text("description") or self._text("when_to_use") else "off"
        if not self.is_command and waits_for_paths(self.fields):
            return "off"
        return settings.get("skillOverrides", self.name) or "on"

    def _text(self, key: str) -> str:
        value = self.fields.get(key)
        return variable_text(value) if isinstance(value, str | int | float) else ""

    def _first_line(self) -> str:
        line = re.sub(r"^#+\s+", "", self.body.lstrip(BLANKS).partition("\n")[0].strip(BLANKS))
        if utf16_length(line) > _FIRST_LINE_CHARS:
            return utf16_start(line, _FIRST_LINE_CHARS - 3).replace("\ufffd", " ") + "..."
        return line or ("Custom command" if self.is_command else "Skill")


def skills_of(start: str, plugins: Iterable[Plugin], files: WorkspaceFiles) -> list[Skill]:
    """Return the skills and the commands in the listing's order. The first of a name wins."""

    def folders(kind: str) -> list[str]:
        managed, user = files.outer_folders(kind)
        return [*managed, *user, *files.claude_folders(start, kind)]

    skills = _skill_files("", folders("skills"), files)
    commands = list(_command_files("", folders("commands"), files))
    commands.sort(key=lambda each: unicode.sort_key(each[0]))
    return [
        *_read(skills, files),
        *_read(commands, files, is_command=True),
        *plugin_skills(plugins, files),
    ]


def plugin_skills(plugins: Iterable[Plugin], files: WorkspaceFiles) -> list[Skill]:
    return _read(_plugin_files(list(plugins), files), files, in_plugin=True)


def may_overfill(
    plugins: Iterable[Plugin], settings: SessionSettings, files: WorkspaceFiles
) -> list[Plugin]:
    """Return the plugins that have enough skills to overfill the listing. It reads no skill."""
    room = listing_limit(settings) - SkillListing((), settings).needed
    longest_entry = 2 * settings.get(DESCRIPTION_CAP) + _LONGEST_LABEL
    return [each for each in plugins if len(_plugin_files([each], files)) * longest_entry > room]


def _plugin_files(plugins: list[Plugin], files: WorkspaceFiles) -> list[tuple[str, str]]:
    found: list[tuple[str, str]] = []
    for plugin in plugins:
        found += _command_files(f"{plugin.name}:", plugin.command_paths, files)
    for plugin in plugins:
        found += _skill_files(f"{plugin.name}:", plugin.skill_paths, files)
    return found


def _read(found: Iterable[tuple[str, str]], files: WorkspaceFiles, **kind: bool) -> list[Skill]:
    skills = []
    first_with_text: dict[str, Path] = {}
    real = files.workspace.real_path
    for name, file in found:
        path = Path(file)
        if not ((text := files.text(file)) or files.workspace.is_file(path)):
            continue
        twin = first_with_text.setdefault(text, path)  # a second link to one file is left out
        if kind.get("in_plugin") or twin is path or real(path) != real(twin):
            skills.append(Skill(name, Source(path, text), **kind))
    return skills


def _skill_files(
    prefix: str, folders: list[str], files: WorkspaceFiles
) -> Iterator[tuple[str, str]]:
    for folder in folders:
        children = sorted(files.children(folder), key=unicode.sort_key)
        is_one_skill = prefix and SKILL_FILE in children
        for own in [folder] if is_one_skill else [os.path.join(folder, each) for each in children]:
            yield prefix + os.path.basename(own), os.path.join(own, SKILL_FILE)


def _command_files(
    prefix: str, paths: list[str], files: WorkspaceFiles
) -> Iterator[tuple[str, str]]:
    for listed in paths:
        found = sorted(markdown_in([listed], files), key=lambda each: each.endswith(SKILL_FILE))
        skill_folders = {os.path.dirname(each) for each in found if each.endswith(SKILL_FILE)}
        for path in found:
            named, name = os.path.split(path)
            if named not in skill_folders:
                named = path.removesuffix(".md")
            elif name != SKILL_FILE:
                continue
            below = named[len(listed) + 1 :] or os.path.basename(named)
            yield prefix + below.replace(os.sep, ":"), path


class _Entry(NamedTuple):
    skill: Skill | None
    """None for a built-in one, of which only the sizes are known."""
    label: str
    description: str
    cut: str = ""
    keeps_description: bool = False


class SkillListing:
    """The list of skills that the model gets. When it is full, only names are added."""

    def __init__(self, skills: Sequence[Skill], settings: SessionSettings) -> None:
        self.loaded: list[LoadedText] = []
        self.skills: list[Skill] = []
        self.undescribed: list[Skill] = []
        """The skills whose descriptions do not fit."""
        self.built_in_size = 0
        self.limit = listing_limit(settings)
        by_name: dict[str, Skill] = {}
        for skill in () if settings.denies("Skill") else skills:
            if skill.listed_as(settings) in ("on", "name-only"):
                by_name.setdefault(skill.name, skill)
        own = list(by_name.values())
        entries = [
            *_own_entries(own, {each.name for each in skills}, settings),
            *_built_in_entries(own, settings),
        ]
        widths = [
            unicode.width(each.description) + 2 if each.description else 0 for each in entries
        ]
        names = sum(unicode.width(f"- {each.label}") + 1 for each in entries) - 1
        self.needed = names + sum(widths)
        room = self.limit - names
        room -= sum(
            width for each, width in zip(entries, widths, strict=True) if each.keeps_description
        )
        for entry, width in zip(entries, widths, strict=True):
            line, cut = f"- {entry.label}", entry.cut
            if width and (entry.keeps_description or width <= room):
                line += f": {entry.description}"
                room -= 0 if entry.keeps_description else width
            elif width and entry.skill:
                self.undescribed.append(entry.skill)
                cut = "its description, since the listing is full"
            if entry.skill:
                self.skills.append(entry.skill)
                self.loaded.append(LoadedText("skill listing", entry.skill.path, f"{line}\n", cut))
            else:
                self.built_in_size += len(line) + 1


def listing_limit(settings: SessionSettings) -> int:
    """Return the characters that the listing may have."""
    if fixed := settings.get("env", "SLASH_COMMAND_TOOL_CHAR_BUDGET"):
        return int(fixed)
    characters = settings.window_tokens * (4 if settings.is_older_model else 3)
    return int(characters * settings.get("skillListingBudgetFraction"))


def built_in_skills(settings: SessionSettings) -> dict[str, str]:
    """Return the built-in skills that the model is told of, each as `on` or `name-only`."""
    names = list(BUILT_IN_SKILLS) if settings.has_bundled_skills else ["plugin-authoring"]
    missing = {
        "workflow-authoring": not settings.has_workflows,
        "loop": settings.switch("CLAUDE_CODE_DISABLE_CRON"),
    }
    if settings.denies("Skill"):
        return {}
    states = {name: settings.get("skillOverrides", name) or "on" for name in names}
    listed = (name for name in names if states[name] in ("on", "name-only"))
    return {name: states[name] for name in listed if not missing.get(name)}


def _own_entries(
    skills: Sequence[Skill], all_names: set[str], settings: SessionSettings
) -> Iterator[_Entry]:
    cap = settings.get(DESCRIPTION_CAP)
    taken = all_names | BUILT_IN_SKILLS.keys()
    for skill in skills:
        label, state = skill.name, skill.listed_as(settings)
        if (second := skill.second_name) and second not in taken:
            taken.add(second)
            label += f" ({second})"
        if state == "name-only":
            yield _Entry(skill, skill.name, "")
        else:
            text, cut = skill.description, ""
            if (length := utf16_length(text)) > cap:
                text = utf16_start(text, cap - 1) + "…"
                cut = f"{length - cap + 1:,} characters of its description"
            yield _Entry(skill, label, text, cut)


def _built_in_entries(own: Sequence[Skill], settings: SessionSettings) -> Iterator[_Entry]:
    replaced = {skill.name for skill in own}
    for name, state in built_in_skills(settings).items():
        length = min(BUILT_IN_SKILLS[name], settings.get(DESCRIPTION_CAP)) if state == "on" else 0
        if name not in replaced:
            yield _Entry(None, name, "x" * length, "", name not in _MAY_LOSE_DESCRIPTION)
