"""What the default agent may use. The start, and the notice under a cut output, depend on it."""

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

Json = Mapping[str, Any]


def may_delegate(files: Iterable[Json]) -> bool:
    """Whether the agent may start sub-agents."""
    return not denial_test(files)("task", "*")


def denial_test(files: Iterable[Json]) -> Callable[[str, str], bool]:
    """Return a test of whether the default agent is denied a tool for a target.

    `files` holds each layer's data, the weakest first. The last rule that matches wins.
    """
    shared: Json = {}
    tools: Json = {}
    agents: dict[str, Json] = {}
    default_agent = "build"
    for data in files:
        shared = _merged(shared, _permissions(data))
        tools = _merged(tools, _switches(data))
        default_agent = str(data.get("default_agent", default_agent))
        for name, agent in _object(data.get("agent")).items():
            own = {**_switches(_object(agent)), **_permissions(_object(agent))}
            agents[name] = _merged(agents.get(name, {}), own)
    rules = [
        (tool, target, action)
        for by_tool in (_merged(tools, shared), agents.get(default_agent, {}))
        for tool, by_target in by_tool.items()
        for target, action in _by_pattern(by_target).items()
    ]

    def is_denied(tool: str, target: str) -> bool:
        for tools, targets, action in reversed(rules):
            if fnmatchcase(tool, tools) and fnmatchcase(target, targets):
                return bool(action == "deny")
        return False

    return is_denied


def _permissions(data: Json) -> Json:
    return _by_pattern(data.get("permission"))


def _switches(data: Json) -> Json:
    return {tool: "allow" if on else "deny" for tool, on in _object(data.get("tools")).items()}


def _by_pattern(rule: object) -> Json:
    return {"*": rule} if isinstance(rule, str) else _object(rule)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _merged(weaker: Json, stronger: Json) -> Json:
    """A deep merge, in which a key keeps the place where it first stood."""
    merged = dict(weaker)
    for key, value in stronger.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if both else value
    return merged
