"""SKILL.md files in the form that Codex, OpenCode and Gemini CLI share."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from budgetlint.core import rules
from budgetlint.core.findings import Finding
from budgetlint.core.handshake import start_problem
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import ReadError, plain_data
from budgetlint.core.wording import count
from budgetlint.core.workspace import Workspace

SKILL_FILE = "SKILL.md"
REMEDIES = {
    "instructions": "Move what only some tasks need to a skill",
    "skill listing": "Shorten its description, or remove the skill",
    "agent description": "Shorten its description",
    "MCP server": "Turn the server off, or the tools that you never use",
}

_FRONTMATTER = re.compile(r"---[ \t]*\r?\n(.*?)^---", re.S | re.M)
_VALUE_WITH_COLON = re.compile(r"""^([\w-]++:[ \t]++)([^"'\s|>].*?: .*?)\r?$""", re.M)


class SkillFile(NamedTuple):
    source: Source
    folder: Path
    """The folder of skills in which it was found."""
    fields: Mapping[str, object] | None
    """None if there is no frontmatter, or it is not YAML."""

    def text(self, key: str) -> str:
        value = self.fields.get(key) if self.fields else None
        return value if isinstance(value, str) else ""

    def lacks(self, keys: Sequence[str]) -> str | None:
        """Return why the frontmatter does not give all of these texts, as a clause."""
        if self.fields is None:
            return "its frontmatter is missing, or is not valid YAML"
        return next((f"it has no `{key}`" for key in keys if not self.text(key).strip()), None)


def skills_in(
    folders: Iterable[Path], workspace: Workspace, *, depth: int | None = None
) -> Iterator[SkillFile]:
    """Yield the skills at most `depth` folders down, but not in hidden ones. Each comes once."""
    seen = set()
    for folder in dict.fromkeys(folders):
        real_folder = workspace.real_path(folder) if workspace.is_folder(folder) else None
        if real_folder is None or real_folder in seen:
            continue
        seen.add(real_folder)
        for path in workspace.files_under(folder, SKILL_FILE):
            *below, name = path.parts[len(folder.parts) :]
            if name != SKILL_FILE or any(each.startswith(".") for each in below):
                continue
            if depth is None or len(below) <= depth:
                with suppress(OSError):
                    source = workspace.read(path)
                    yield SkillFile(source, folder, frontmatter_values(source))


def frontmatter_block(source: Source) -> str | None:
    found = _FRONTMATTER.match(source.text.removeprefix("\ufeff"))
    return found[1] if found else None


def frontmatter_values(source: Source) -> Mapping[str, object] | None:
    """Return the frontmatter's values. As in the runtimes, a text may hold `: ` without quotes."""
    block = frontmatter_block(source)
    return _parsed(block) if block else None


@lru_cache(maxsize=4096)  # several runtimes read the same skills
def _parsed(block: str) -> Mapping[str, object] | None:
    from budgetlint.core.syntax.yaml_syntax import YAML

    def quoted(line: re.Match[str]) -> str:
        return line[1] + "'" + line[2].replace("'", "''") + "'"

    for attempt in (block, _VALUE_WITH_COLON.sub(quoted, block)):
        with suppress(ReadError):
            values = plain_data(YAML.parse(attempt, 0, len(attempt)))
            return values if isinstance(values, dict) else None
    return None


def check_dropped(dropped: Iterable[tuple[SkillFile, str]], runtime: str) -> Iterator[Finding]:
    """Report the skills that a runtime does not load, once for each reason."""
    by_reason: dict[str, list[SkillFile]] = {}
    for skill, reason in dropped:
        by_reason.setdefault(reason, []).append(skill)
    for reason, (first, *others) in by_reason.items():
        more = f". The same goes for {count(len(others), 'other skill')}" if others else ""
        yield start_problem(
            rules.TEXT_CUT,
            first.source,
            f"{runtime} never tells the model of this skill, since {reason}{more}",
            "Start the file with `---`, a short `name`, a `description` and `---`",
            subject="skill",
            identity=[first.source.path.parent.name],
            amount=1 + len(others),
        )
