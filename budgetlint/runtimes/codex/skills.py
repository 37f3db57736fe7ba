"""The skills that Codex lists at the start, and what it leaves out when the list is full."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.config.config_file import written_in
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import LoadedText, start_problem
from budgetlint.core.output.tokens import estimate_tokens
from budgetlint.core.skills import SkillFile, check_dropped, skills_in
from budgetlint.core.wording import count
from budgetlint.runtimes.codex import places
from budgetlint.runtimes.codex.budget import CodexBudget
from budgetlint.runtimes.codex.config_file import MARKERS, SKILLS, WINDOW

OMITS_DESCRIPTIONS = "features.omit_skill_descriptions"
_MOST_DEPTH, _LONGEST_NAME, _LONGEST_DESCRIPTION = 6, 64, 1024
_PERCENT_OF_WINDOW = 2
_BUILT_IN = {"imagegen": 570, "openai-docs": 624, "skill-creator": 106, "skill-installer": 225}
"""The length of each description, in Codex 0.177.4."""
_ONLY_ON_REQUEST = re.compile(r"^\s*allow_implicit_invocation:\s*false\b", re.M)


class _Entry(NamedTuple):
    name: str
    description: str
    file: str
    skill: SkillFile | None = None
    """None for a built-in one, of which only the sizes are known."""

    def line(self, most: int) -> str:
        """Return the entry with at most that many characters of its description."""
        description = self.description[:most]
        return f"- {self.name}: {description}{' ' if description else ''}(file: {self.file})\n"


class SkillListing:
    def __init__(self, budget: CodexBudget) -> None:
        self.loaded: list[LoadedText] = []
        self.problems: list[Finding] = []
        self._budget = budget
        if budget.last_written("skills", "include_instructions") is not False:
            self._list(self._entries())

    def _entries(self) -> list[_Entry]:
        """Return the built-in skills, then the project's, then the user's, each by name."""
        budget, workspace = self._budget, self._budget.workspace
        project = places.project_folders(budget.folder, budget.stacked[MARKERS].value, workspace)
        own = [each / places.FOLDER / "skills" for each in reversed(project)]
        shared = [each / ".agents/skills" for each in project]
        personal = [budget.state.home / "skills"] if budget.state.home else []
        personal += [workspace.home / ".agents/skills"] if workspace.home else []
        skills = list(skills_in([*own, *personal, *shared], workspace, depth=_MOST_DEPTH))
        faults = [(skill, _fault_of(skill)) for skill in skills]
        self.problems += check_dropped(((skill, why) for skill, why in faults if why), "Codex")
        listed = [skill for skill, why in faults if not why and self._is_listed(skill)]
        has_built_in = budget.last_written("skills", "bundled", "enabled") is not False
        used = {skill.folder for skill in listed}
        roots: list[Path | None] = [each for each in (*own, *personal) if each in used]
        roots += [None] if has_built_in else []
        roots += [each for each in shared if each in used]
        listed.sort(key=lambda each: (each.folder in personal, _name_of(each), each.source.path))
        built_in = (
            _Entry(name, "x" * length, f"r{roots.index(None)}/{name}/SKILL.md")
            for name, length in (_BUILT_IN.items() if has_built_in else ())
        )
        return [*built_in, *(_entry_of(skill, roots.index(skill.folder)) for skill in listed)]

    def _is_listed(self, skill: SkillFile) -> bool:
        path, workspace = skill.source.path, self._budget.workspace
        enabled = dict(_switches(self._budget))
        if not (enabled.get(_name_of(skill), True) and enabled.get(str(path), True)):
            return False
        policy = path.parent / "agents/openai.yaml"
        return not (
            workspace.is_file(policy) and _ONLY_ON_REQUEST.search(workspace.read(policy).text)
        )

    def _list(self, entries: list[_Entry]) -> None:
        """Shorten all descriptions to the same length. If names alone do not fit, drop skills."""
        settings = self._budget.resolved
        tokens_left = limit = (
            settings[SKILLS].value or settings[WINDOW].value * _PERCENT_OF_WINDOW // 100
        )
        wanted = 0 if settings[OMITS_DESCRIPTIONS].value else _LONGEST_DESCRIPTION

        def tokens(most: int) -> int:
            return sum(_cost(each.line(most)) for each in entries)

        most = max(bisect_right(range(wanted + 1), limit, key=tokens) - 1, 0)
        for entry in entries:
            line, cut = entry.line(most), ""
            if (cost := _cost(line)) > tokens_left:
                line, cut = "", "all of it, since the listing is full"
            else:
                tokens_left -= cost
                if most < min(wanted, len(entry.description)):
                    cut = "part of its description, since the listing is full"
            if entry.skill:
                self.loaded.append(LoadedText("skill listing", entry.skill.source.path, line, cut))
        own = [entry.skill for entry in entries if entry.skill]
        if any(text.cut for text in self.loaded):
            self.problems.append(self._overfull(own[0], tokens(wanted), limit))
        if wanted:
            self.problems += _check_descriptions(own)

    def _overfull(self, first: SkillFile, needed: int, limit: int) -> Finding:
        skills = count(len(self.loaded), "skill")
        if unlisted := sum(not text.text for text in self.loaded):
            loss = f"the model is never told of {unlisted:,} of {skills}"
        else:
            cut = sum(bool(text.cut) for text in self.loaded)
            loss = f"{cut:,} of {skills} lose part of their description"
        return start_problem(
            rules.TEXT_CUT,
            first.source,
            f"the skill listing needs {needed:,} tokens, and Codex gives it {limit:,}, so {loss}",
            f"Remove skills, or raise `{SKILLS}`, which goes up to 10000",
            subject="skill-listing",
            amount=needed - limit,
        )


def _cost(line: str) -> int:
    return estimate_tokens(len(line.encode(errors="replace")))


def _name_of(skill: SkillFile) -> str:
    return " ".join(skill.text("name").split()) or skill.source.path.parent.name


def _description_of(skill: SkillFile) -> str:
    value = skill.fields.get("description") if skill.fields else None
    return " ".join(str(value).split()) if isinstance(value, str | int | float) else ""


def _fault_of(skill: SkillFile) -> str | None:
    if skill.source.has_bom:
        return "the file starts with a byte order mark"
    if len(_name_of(skill)) > _LONGEST_NAME:
        return f"its name has more than {_LONGEST_NAME} characters"
    return None if _description_of(skill) else skill.lacks(["description"])


def _entry_of(skill: SkillFile, root: int) -> _Entry:
    description = _description_of(skill)
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[: _LONGEST_DESCRIPTION - 3] + "..."
    below = skill.source.path.relative_to(skill.folder).as_posix()
    return _Entry(_name_of(skill), description, f"r{root}/{below}", skill)


def _check_descriptions(skills: list[SkillFile]) -> Iterator[Finding]:
    for skill in skills:
        if (length := len(_description_of(skill))) > _LONGEST_DESCRIPTION:
            yield start_problem(
                rules.TEXT_CUT,
                skill.source,
                f"`description` has {length:,} characters; Codex keeps {_LONGEST_DESCRIPTION:,}",
                "Shorten it",
                subject="description",
                identity=[_name_of(skill)],
                offset=max(skill.source.text.find("description:"), 0),
            )


def _switches(budget: CodexBudget) -> Iterator[tuple[object, object]]:
    """Yield the name or path, and the `enabled`, of each `[[skills.config]]`."""
    files = (file for file in budget.files if file.scope != "project")
    lists = (each for each in written_in(files, "skills", "config") if isinstance(each, list))
    for entry in chain.from_iterable(lists):
        if isinstance(entry, dict):
            yield str(entry.get("name") or entry.get("path")), entry.get("enabled", True)
