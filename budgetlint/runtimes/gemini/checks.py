"""Reads and checks each type of file that Gemini CLI has."""

from budgetlint.core.config.document import Document
from budgetlint.core.file_type import Context
from budgetlint.core.findings import Finding
from budgetlint.core.syntax.source import Source
from budgetlint.runtimes.gemini import rules
from budgetlint.runtimes.gemini.settings_file import SettingsFile


def settings_documents(source: Source) -> list[Document]:
    return [SettingsFile(source).document]


def check_settings(source: Source, context: Context) -> list[Finding]:
    file = SettingsFile(source)
    return [*file.findings, *rules.check(file, file.layer)]
