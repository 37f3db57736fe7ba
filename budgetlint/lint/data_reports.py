"""The reports for programs: JSON, GitHub's annotations, GitLab's code quality, and JUnit."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from budgetlint.core.walk import repository_of
from budgetlint.core.wording import printable
from budgetlint.core.workspace import absolute
from budgetlint.lint.diagnostic import Diagnostic
from budgetlint.lint.report import Report

_JSON_FIELDS = (
    "rule",
    "severity",
    "message",
    "path",
    "line",
    "column",
    "end_line",
    "end_column",
    "fix",
)
_GITHUB_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}
_IN_GITHUB_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})
_GITLAB_SEVERITIES = {"error": "major", "warning": "minor", "info": "info"}


def repository_path(path: str) -> str:
    """A reported path as CI services want it: from the repository's root, with links resolved."""
    root = repository_of(Path.cwd()) or Path.cwd()
    for file in (Path(os.path.realpath(path)), absolute(path)):
        if file.is_relative_to(root):
            return file.relative_to(root).as_posix()
    return path


def json_report(diagnostics: Sequence[Diagnostic]) -> str:
    objects = [{name: getattr(found, name) for name in _JSON_FIELDS} for found in diagnostics]
    return json.dumps(objects, indent=2) + "\n"


def github_report(diagnostics: Sequence[Diagnostic]) -> str:
    """Workflow commands, which GitHub Actions shows as annotations."""
    return "".join(map(_annotation, diagnostics))


def _annotation(found: Diagnostic) -> str:
    path = printable(repository_path(found.path))
    properties = {"file": path, "line": found.line, "endLine": found.end_line}
    if found.line == found.end_line:  # GitHub takes columns on a single line only
        properties |= {"col": found.column, "endColumn": found.end_column}
    properties["title"] = f"budgetlint ({found.rule})"
    listed = ",".join(f"{k}={str(v).translate(_IN_GITHUB_PROPERTY)}" for k, v in properties.items())
    # GitHub shows ten annotations of each level. Of the others, only the message is in the log.
    message = f"{path}:{found.line}:{found.column}: {found.rule}: {printable(found.message)}"
    return f"::{_GITHUB_COMMANDS[found.severity]} {listed}::{message.replace('%', '%25')}\n"


def gitlab_report(diagnostics: Sequence[Diagnostic]) -> str:
    issues = []
    seen: Counter[str] = Counter()
    for found in diagnostics:
        path = repository_path(found.path)
        # Without the line number, so that an edit above does not make the finding a new one.
        identity = json.dumps([path, found.rule, found.excerpt])
        seen[identity] += 1
        issues.append(
            {
                "description": found.message,
                "check_name": found.rule,
                "fingerprint": hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest(),
                "severity": _GITLAB_SEVERITIES[found.severity],
                "location": {
                    "path": path,
                    "lines": {"begin": found.line, "end": found.end_line},
                },
            }
        )
    return json.dumps(issues, indent=2) + "\n"


def junit_report(diagnostics: Sequence[Diagnostic], report: Report) -> str:
    """A suite for each file, with a failed test for each error or warning."""
    by_path: dict[str, list[Diagnostic]] = {path: [] for path in sorted(report.checked)}
    for found in diagnostics:
        if found.severity != "info":
            by_path.setdefault(found.path, []).append(found)
    root = ElementTree.Element("testsuites", name="budgetlint")
    for path, failures in by_path.items():
        name = printable(path)
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        for found in failures:
            title = f"{found.rule} at {found.line}:{found.column}"
            case = ElementTree.SubElement(suite, "testcase", name=title, classname=name)
            message = printable(found.message)
            failure = ElementTree.SubElement(case, "failure", message=message, type=found.severity)
            failure.text = f"{name}:{found.line}:{found.column}: {message}"
        if not failures:
            ElementTree.SubElement(suite, "testcase", name="budgetlint", classname=name)
    for element in (root, *root):
        tests, failed = (len(element.findall(f".//{tag}")) for tag in ("testcase", "failure"))
        element.attrib |= {"tests": str(tests), "failures": str(failed), "errors": "0"}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
