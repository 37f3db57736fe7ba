"""The tools that the gateway answers itself."""

from collections.abc import Callable

from jsonschema import Draft202012Validator

from budgetlint.core.errors import BudgetError
from budgetlint.core.output.output import Output
from budgetlint.enforce.gateway.artifacts import Artifacts, Page
from budgetlint.enforce.gateway.limits import READER, GatewayLimits, Json

_ID = {"type": "string", "description": "The id or URI that a shortened result names"}


def _number(minimum: int, description: str, maximum: int = 2**53 - 1) -> Json:
    return {"type": "integer", "minimum": minimum, "maximum": maximum, "description": description}


def _tool(name: str, description: str, required: Json, optional: Json) -> Json:
    schema = {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }
    hints = {"readOnlyHint": True, "openWorldHint": False}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


_ARTIFACT_TOOLS: list[tuple[Callable[..., Page], Json]] = [
    (
        Artifacts.read,
        _tool(
            READER,
            "Read the full output behind a shortened tool result, a page at a time.",
            {"artifact_id": _ID},
            {
                "offset": _number(0, "First byte; default 0"),
                "limit": _number(1, "Most bytes"),
                "lines": {"type": "string", "description": "Only these lines, such as 120:180"},
            },
        ),
    ),
    (
        Artifacts.tail,
        _tool(
            "tail_artifact",
            "Read the last lines of a saved output.",
            {"artifact_id": _ID},
            {"lines": _number(1, "Default 50")},
        ),
    ),
    (
        Artifacts.search,
        _tool(
            "search_artifact",
            "Find the lines of a saved output that hold a text, in any letter case.",
            {"artifact_id": _ID, "query": {"type": "string", "minLength": 1, "maxLength": 1000}},
            {
                "regex": {
                    "type": "boolean",
                    "description": "Whether the query is a regular expression",
                },
                "context": _number(0, "Lines to show around each match", 1000),
                "limit": _number(1, "Most matches; default 50", 1000),
                "offset": _number(0, "Matches to skip"),
            },
        ),
    ),
    (
        Artifacts.list,
        _tool(
            "list_artifacts",
            "List the saved outputs, newest first.",
            {},
            {"offset": _number(0, "Entries to skip")},
        ),
    ),
]


class OwnTools:
    def __init__(self, limits: GatewayLimits) -> None:
        self._limits = limits
        self._readers = {tool["name"]: reader for reader, tool in _ARTIFACT_TOOLS}
        self.definitions = {tool["name"]: with_meta(tool, limits) for _, tool in _ARTIFACT_TOOLS}
        if prompt_tool := limits.agent.prompt_tool:
            self.definitions[prompt_tool.definition["name"]] = prompt_tool.definition

    def call(self, name: str, arguments: object) -> Json:
        """A CallToolResult. Nothing that it holds is saved again."""
        if name not in self._readers and self._limits.agent.prompt_tool:
            return _result(self._limits.agent.prompt_tool.prompt)
        limits = self._limits.output_limits(name)
        try:
            artifacts = Artifacts(self._limits.stores, limits)
            return _result(*self._readers[name](artifacts, **self._checked(name, arguments)))
        except (BudgetError, OSError) as error:
            message = Output(str(error))  # it may quote an argument of any length
            text = message.read(0, limits.max_bytes).decode(errors="ignore")
            return _result(text) | {"isError": True}

    def _checked(self, name: str, arguments: object) -> Json:
        if not isinstance(arguments, dict | None):
            raise BudgetError("the arguments must be an object")
        # Some models send null for what they leave out, and JSON does not tell 5 from 5.0.
        given = {key: value for key, value in (arguments or {}).items() if value is not None}
        for error in Draft202012Validator(self.definitions[name]["inputSchema"]).iter_errors(given):
            raise BudgetError(": ".join([*map(str, error.path), error.message]))
        return {key: int(v) if isinstance(v, float) else v for key, v in given.items()}


def with_meta(tool: Json, limits: GatewayLimits) -> Json:
    added = limits.agent.tool_meta(tool["name"])
    meta = tool["_meta"] if isinstance(tool.get("_meta"), dict) else {}
    return tool | {"_meta": meta | added} if added else tool


def _result(*texts: str) -> Json:
    return {"content": [{"type": "text", "text": text} for text in texts if text]}
