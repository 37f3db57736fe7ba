"""What a session loads before its first word, for `budget handshake`, `show` and the linter."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from budgetlint.core.findings import Finding, Rule
from budgetlint.core.output.tokens import TokenEstimator
from budgetlint.core.syntax.source import Source, Span


class LoadedText(NamedTuple):
    """One text that is in the context from the start."""

    role: str
    """Such as `instructions`, `import` or `skill listing`."""
    path: Path | None
    text: str
    """What reaches the model, without the runtime's own words around it."""
    cut: str = ""
    """What the runtime leaves out of it, as a phrase."""
    times: int = 1
    """How often the runtime repeats it."""
    name: str = ""
    """Tells apart several texts from one file, such as its MCP servers."""
    tokens: int = 0
    """An estimate, which the `Handshake` fills in."""

    @property
    def size(self) -> int:
        return len(self.text.encode(errors="replace")) * self.times


class Unmeasured(NamedTuple):
    """Something that adds to the start, and that would have to be run or fetched to be sized."""

    kind: Literal["MCP server", "hook", "URL"]
    name: str
    path: Path | None
    """The file that names it."""
    always_loaded: bool = False
    """For an MCP server: whether its tools' whole definitions are in every request."""


class ServerOffer(NamedTuple):
    """What a running MCP server gives its client."""

    instructions: str
    tools: Sequence[Mapping[str, Any]]


class Server(NamedTuple):
    """An MCP server that a session connects to. Its `entry` may hold secrets."""

    name: str
    path: Path
    entry: Mapping[str, Any]
    """`command`, `args`, `env` and `cwd`; or `url`, `headers` and perhaps the `type` `sse`."""
    always_loaded: bool
    loaded_text: Callable[[ServerOffer], str]
    """Return what the runtime would put into the first request."""


class Saving(NamedTuple):
    """A change of settings that makes the runtime's own part smaller."""

    settings: Mapping[str, Any]
    size: int
    loses: str
    """What the user gives up, as a phrase."""


class BuiltIn(NamedTuple):
    """The runtime's own prompt, tools and skills. The policy does not judge them."""

    size: int
    savings: Sequence[Saving]


class OwnReport(NamedTuple):
    """What `budget handshake` prints in place of its tables, where one text is all there is."""

    lines: Sequence[str]
    json: Mapping[str, object]


class Handshake:
    """Everything that loads at the start of one session or agent."""

    def __init__(
        self,
        texts: Sequence[LoadedText],
        estimator: TokenEstimator,
        *,
        notes: Sequence[str] = (),
        cautions: Sequence[str] = (),
        problems: Sequence[Finding] = (),
        remedies: Mapping[str, str] | None = None,
        servers: Sequence[Server] = (),
        others: Sequence[Unmeasured] = (),
        built_in: Callable[[], BuiltIn | None] = lambda: None,
        plugins: "Callable[[], Mapping[str, Handshake]]" = dict,
        plugin_problems: Callable[[], Sequence[Finding]] = list,
        own_report: OwnReport | None = None,
    ) -> None:
        self.texts, self.estimator, self.notes = texts, estimator, notes
        self.cautions = cautions
        """Warnings that are not among the `problems`. A file's own check may report them."""
        self.problems = problems
        """What the linter reports of the start as a whole, each in one of its files."""
        self.remedies = remedies or {}
        """By role, how to make such a text smaller."""
        self.servers = servers
        self.has_started_servers = False
        self.others = others
        """What is unmeasured besides the servers."""
        self.plugins = plugins
        """Return, by name, what installing each plugin that the folder offers would add."""
        self.plugin_problems = plugin_problems
        """Return the findings about those plugins. It reads only the large ones."""
        self.own_report = own_report
        self._built_in = built_in

    def with_servers(self, texts: Sequence[LoadedText], failures: Mapping[str, str]) -> "Handshake":
        """Return a copy with the servers' texts. `failures` has a warning for each other one."""
        measured = copy(self)
        measured.texts, measured.cautions = (
            [*self.texts, *texts],
            [*self.cautions, *failures.values()],
        )
        measured.servers = [server for server in self.servers if server.name in failures]
        measured.has_started_servers = True
        measured.loaded = _largest_first(measured.texts, self.estimator)
        return measured

    @cached_property
    def built_in(self) -> BuiltIn | None:
        return self._built_in()

    @cached_property
    def loaded(self) -> list[LoadedText]:
        """The texts with their tokens, largest first."""
        return _largest_first(self.texts, self.estimator)

    @property
    def tokens(self) -> int:
        return sum(text.tokens for text in self.loaded)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys([*self.cautions, *(each.text for each in self.problems)]))

    @property
    def unmeasured(self) -> list[Unmeasured]:
        from budgetlint.core.secrets import mask_secrets  # slow to load, and the linter needs none

        servers = (
            Unmeasured("MCP server", each.name, each.path, each.always_loaded)
            for each in self.servers
        )
        return [*servers, *(each._replace(name=mask_secrets(each.name)) for each in self.others)]

    def by_role(self) -> dict[str, list[LoadedText]]:
        """Return the texts of each role, the role with the most tokens first."""
        roles: dict[str, list[LoadedText]] = {}
        for text in self.loaded:
            roles.setdefault(text.role, []).append(text)
        return dict(sorted(roles.items(), key=lambda item: -sum(each.tokens for each in item[1])))


def _largest_first(texts: Iterable[LoadedText], estimator: TokenEstimator) -> list[LoadedText]:
    counted = (each._replace(tokens=estimator.count(each.text) * each.times) for each in texts)
    return sorted(counted, key=lambda text: (-text.tokens, -text.size))


def compact_json(value: object) -> str:
    """Return a tool's definition as it stands in a request."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tables_in(settings: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    """Return the named blocks under a key, such as the MCP servers."""
    tables = settings.get(key)
    named = tables.items() if isinstance(tables, dict) else ()
    return {name: table for name, table in named if isinstance(table, dict)}


def context_hooks(path: Path, settings: object, events: Iterable[str]) -> Iterator[Unmeasured]:
    """Yield a file's hooks for these events, whose output the runtime adds to the context."""
    if not isinstance(settings, dict) or "hooks" not in settings:
        return
    from budgetlint.core.hooks.handlers import handlers_in

    for event in events:
        for handler in handlers_in(settings, event):
            action, matcher = (
                handler.command or handler.fields.get("url"),
                str(handler.matcher or "*"),
            )
            runs_at_start = event != "SessionStart" or "startup" in matcher or "*" in matcher
            if action and runs_at_start and not handler.runs_us:
                yield Unmeasured("hook", f"{event}: {action}", path)


def start_problem(
    rule: Rule,
    source: Source,
    problem: str,
    remedy: str,
    *,
    subject: str,
    identity: Sequence[str] = (),
    offset: int = 0,
    amount: int | None = None,
) -> Finding:
    """Return a finding for `Handshake.problems`, which marks the line from `offset` on.

    A baseline knows it by `subject` and `identity`, in whichever file it is shown.
    """
    span = Span(source, offset, max(offset, source.line_end(offset)))
    return rule.at(span, problem, remedy, identity=identity)._replace(
        subject=subject, amount=amount
    )


class PromptTool(NamedTuple):
    """A tool that loads the agent's instructions on demand."""

    definition: dict[str, Any]
    prompt: str


class ServedAgent(NamedTuple):
    """What an agent adds to an MCP server behind `budget serve`."""

    instructions: str | None = None
    prompt_tool: PromptTool | None = None
    tool_meta: Callable[[str], dict[str, Any]] = lambda tool: {}
    """Entries for a tool's `_meta`."""
