"""Whether the default agent may start a sub-agent. The notice under a cut output depends on it."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

Json = Mapping[str, Any]


def may_delegate(files: Iterable[Json]) -> bool:
    """Whether the agent may start sub-agents. `files` is each layer's data, the weakest first."""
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
    actions = [
        action
        for rules in (_merged(tools, shared), agents.get(default_agent, {}))
        for tool, by_target in rules.items()
        for target, action in _by_pattern(by_target).items()
        if fnmatchcase("task", tool) and fnmatchcase("*", target)
    ]
    return actions[-1:] != ["deny"]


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
