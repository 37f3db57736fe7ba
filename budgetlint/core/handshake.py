"""What a session loads before its first word, for `budget handshake`, `show` and the linter.

A runtime with the ability `handshake` defines `handshake_of(budget) -> Handshake` in handshake.py.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Handshake:
    """Everything that loads at the start of one session or agent."""

    texts: Sequence[LoadedText]
    estimator: TokenEstimator
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()
    """Warnings that are no finding of the start as a whole: a file's own check may report them."""
    problems: Sequence[Finding] = ()
    """What the linter reports of the start as a whole, each in one of its files."""
    remedies: Mapping[str, str] = field(default_factory=dict)
    """By role, how to make such a text smaller."""
    servers: Sequence[Server] = ()
    others: Sequence[Unmeasured] = ()
    """What is unmeasured besides the servers."""
    built_in: BuiltIn | None = None
    plugins: "Callable[[], Mapping[str, Handshake]]" = dict
    """Return, by name, what installing each plugin that the folder offers would add."""
    plugin_problems: Callable[[], Sequence[Finding]] = list
    """Return the `problems` of those plugins. It is quicker than asking each."""
    own_report: OwnReport | None = None

    @cached_property
    def loaded(self) -> list[LoadedText]:
        """The texts with their tokens, largest first."""
        count = self.estimator.count
        counted = (each._replace(tokens=count(each.text) * each.times) for each in self.texts)
        return sorted(counted, key=lambda text: -text.size)

    @cached_property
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
