"""Checks the keys of a SKILL.md that decide what the listing holds."""

from collections.abc import Iterator

from budgetlint.core import rules
from budgetlint.core.config.document import Document
from budgetlint.core.config.mixed_keys import mixed_file_findings
from budgetlint.core.config.schema import load_schema
from budgetlint.core.config.spelling import intended
from budgetlint.core.findings import Finding
from budgetlint.core.output.tokens import utf16_length
from budgetlint.core.syntax.source import Source, Span
from budgetlint.core.wording import quote
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.agents import loading
from budgetlint.runtimes.claude_code.agents.lenient_yaml import frontmatter_document
from budgetlint.runtimes.claude_code.agents.location import (
    claude_folder_of,
    plugin_with_skill,
    project_of,
)
from budgetlint.runtimes.claude_code.startup.limits import DESCRIPTION_CAP, lowest_description_cap
from budgetlint.runtimes.claude_code.startup.session import SessionSettings
from budgetlint.runtimes.claude_code.startup.skills import Skill


def skill_documents(source: Source) -> list[Document]:
    return [frontmatter_document(source, load_schema("claude_skill"))]


def check_skill(source: Source, workspace: Workspace) -> Iterator[Finding]:
    is_own = claude_folder_of(source.path, "skills", workspace)
    in_plugin = not is_own and plugin_with_skill(source.path, workspace) is not None
    skill = Skill(source.path.parent.name, source, in_plugin=in_plugin)
    [document] = skill_documents(source)
    if faults := loading.unread_frontmatter(document, loading.STRIPPED):
        yield from faults
        return
    yield from loading.check_early_end(document)
    yield from mixed_file_findings(document)
    context = document.get("context")
    if context and context.value != "fork" and intended(str(context.value), ["fork"]):
        message = f"{quote(context.value)} is not `fork`, so the skill's body stays in the session"
        fix = document.rewrite(context.entry.value, "fork")
        yield rules.INVALID_VALUE.at(document.value_span(context), message, "Write `fork`", fix)
    if utf16_length(skill.description) > lowest_description_cap(source.path, workspace):
        yield from _check_length(skill, document, workspace)


def _check_length(skill: Skill, document: Document, workspace: Workspace) -> Iterator[Finding]:
    from budgetlint.runtimes.claude_code.settings.budget import checked_budget  # slow to load

    budget = checked_budget(project_of(skill.path, workspace), workspace)
    cap, length = budget.resolved[DESCRIPTION_CAP], utf16_length(skill.description)
    slot = document.get("description") or document.get("when_to_use")
    if slot and length > cap.value and skill.listed_as(SessionSettings.of(budget)) == "on":
        is_one = not (document.get("description") and document.get("when_to_use"))
        subject = f"`{slot.name}` has" if is_one else "`description` and `when_to_use` have"
        finding = rules.TEXT_CUT.at(
            document.key_span(slot),
            f"{subject} {length:,} characters, and the skill listing keeps only {cap.value:,}",
            f"Shorten the text, or raise `{DESCRIPTION_CAP}`",
            related=cap.related("the cap is set here"),
        )
        yield finding._replace(lost=_lost_text(document, cap.value))


def _lost_text(document: Document, cap: int) -> Span | None:
    """Find the written text that follows the first `cap` characters of the listing's entry."""
    room, source = cap - len("…"), document.source
    for slot in filter(None, map(document.get, ("description", "when_to_use"))):
        written = document.value_span(slot)
        offset = written.start
        for character in str(slot.value).strip():
            # Quotes, indentation and escapes lie between the value's characters.
            found = source.text.find(character, offset, written.end) if character.strip() else -1
            room -= len("&lt;") if character in "<>" else utf16_length(character)
            if room < 0:
                return Span(source, max(found, offset), written.end)
            offset = max(found + 1, offset)
        room -= len(" - ")
    return None
