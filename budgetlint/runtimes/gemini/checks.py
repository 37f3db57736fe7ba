"""Reads and checks each type of file that Gemini CLI has."""

from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.hook import EVENT
from budgetlint.runtimes.gemini.settings_file import SettingsFile


def check_settings(source: Source, context: Context) -> list[Finding]:
    file = SettingsFile(source)
    findings = [*file.findings, *rules.check(file, file.layer)]
    if EVENT in source.text:
        from budgetlint.runtimes.gemini.budget import SPEC
        from budgetlint.runtimes.gemini.hook.status import check_hook

        findings += check_hook(file, SPEC.of_file(source, context.workspace))
    return findings
