"""The marker that ends a sub-agent file which Abbyfile generated."""

import re

_MARKER = re.compile(r"<!-- abbyfile: (?:(?P<name>[\w-]+)|\S+) v(?P<version>.*) -->")


def marked_version(text: str) -> str | None:
    """The version in the marker. None for a file without one."""
    marker = _marker(text)
    return marker["version"] if marker else None


def emitted_from(text: str) -> str | None:
    """The name of the agent that the file was generated from, if it is a valid one."""
    marker = _marker(text)
    return marker["name"] if marker else None


def _marker(text: str) -> re.Match[str] | None:
    return _MARKER.fullmatch(text.rstrip().rpartition("\n")[2])
