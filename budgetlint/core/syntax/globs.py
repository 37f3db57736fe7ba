"""Glob patterns as JavaScript programs read them: with `**` and `{a,b}`."""

import re
from fnmatch import fnmatchcase

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}|@\(([^()]*)\)")
_MOST_ALTERNATIVES = 256


def alternatives(pattern: str) -> list[str]:
    """Expand the choices: `{a,b}.md` and `@(a|b).md` are `a.md` and `b.md`."""
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) < _MOST_ALTERNATIVES:
        text = pending.pop()
        if choice := _CHOICE.search(text):
            words = choice[1].split(",") if choice[1] else choice[2].split("|")
            pending += [text[: choice.start()] + word + text[choice.end() :] for word in words]
        else:
            done.append(text)
    return done


def matches(pattern: str, path: str) -> bool:
    """Return whether the pattern matches the whole path. A leading `!` negates it."""
    names = path.split("/")
    found = any(_steps_match(each.split("/"), names) for each in alternatives(pattern.lstrip("!")))
    return found != pattern.startswith("!")


def _steps_match(steps: list[str], names: list[str]) -> bool:
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], step)}
        if not reached:
            return False
    return len(names) in reached
