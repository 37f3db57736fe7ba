"""SARIF 2.1.0, for code scanning."""

import json
import os
import re
import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from budgetlint.core.workspace import Workspace, absolute
from budgetlint.lint.catalogue import all_rules
from budgetlint.lint.data_reports import repository_path
from budgetlint.lint.diagnostic import Diagnostic, ReportedSpan
from budgetlint.lint.report import Report

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_WINDOW = 100
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
# In a message, brackets make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
_LITERAL = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif_report(diagnostics: Sequence[Diagnostic], report: Report) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": _message(rule.summary),
            "fullDescription": _message(rule.harm),
            "help": _message(f"{rule.harm} Run `budgetlint --explain {rule.name}` for examples."),
            "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        }
        for rule in all_rules().values()
    ]
    failures = [{"level": "error", "message": _message(failure)} for failure in report.failures]
    results, fingerprints = list(map(_result, diagnostics)), cache(_line_fingerprints)
    for found, result in zip(diagnostics, results, strict=True):
        if found.line <= len(lines := fingerprints(found.path)):
            window, occurrence = lines[found.line - 1]
            fingerprint = f"{_hash(window):x}:{occurrence}"
            result["partialFingerprints"] = {"primaryLocationLineHash": fingerprint}
    run = {
        "tool": {
            "driver": {"name": "budgetlint", "version": version("budgetlint"), "rules": rules}
        },
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(found: Diagnostic) -> dict[str, Any]:
    result = {
        "ruleId": found.rule,
        "ruleIndex": list(all_rules()).index(found.rule),
        "level": _LEVELS[found.severity],
        "message": _message(found.message),
        "locations": [_location(found)],
        "relatedLocations": [
            {"id": number, "message": _message(label), **_location(place)}
            for number, (place, label) in enumerate(found.related)
        ],
    }
    # No region can name a byte order mark, which lies before the first column.
    if found.fix and found.rule != "byte-order-mark":
        replacements = [
            {"deletedRegion": _region(edit), "insertedContent": {"text": edit["text"]}}
            for edit in found.fix["edits"]
        ]
        change = {"artifactLocation": _artifact(found), "replacements": replacements}
        result["fixes"] = [
            {"description": _message(found.fix["title"]), "artifactChanges": [change]}
        ]
    return result


def _line_fingerprints(path: str) -> list[tuple[bytes, int]]:
    """For each line, what GitHub knows it by, and how often that has occurred so far.

    That is the next 100 UTF-16 units without spaces and tabs. GitHub's upload action computes the
    same, and warns of any other fingerprint.
    """
    try:
        text = Workspace().read(absolute(path)).text
    except OSError:
        return []  # such as standard input
    text = re.sub(r"[ \t]", "", re.sub(r"\r\n?", "\n", text)) + "\uffff"
    seen: Counter[bytes] = Counter()
    lines = []
    for line in re.finditer("^", text, re.M):
        units = text[line.start() : line.start() + _WINDOW].ljust(_WINDOW, "\0").encode("utf-16-le")
        window = units[: 2 * _WINDOW]
        seen[window] += 1
        lines.append((window, seen[window]))
    return lines


def _hash(window: bytes) -> int:
    value = 0
    for (unit,) in struct.iter_unpack("<H", window):
        value = (37 * value + unit) % 2**64
    return value


def _message(text: str) -> dict[str, str]:
    return {"text": text.translate(_LITERAL)}


def _artifact(place: ReportedSpan) -> dict[str, str]:
    return {"uri": quote(os.fsencode(repository_path(place.path)))}


def _location(place: ReportedSpan) -> dict[str, Any]:
    region = _region(place.region())
    return {"physicalLocation": {"artifactLocation": _artifact(place), "region": region}}


def _region(region: Mapping[str, int]) -> dict[str, int]:
    return {
        "startLine": region["line"],
        "startColumn": region["column"],
        "endLine": region["end_line"],
        "endColumn": region["end_column"],
    }
