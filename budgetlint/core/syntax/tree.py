"""The located tree that every syntax is read into."""

from typing import NamedTuple

from budgetlint.core.syntax.edits import Fix

MAX_DEPTH = 64
MAX_NODES = 100_000

KeyPath = tuple[str | int, ...]
Range = tuple[int, int]


class Node:
    """A value with its place. A plain Node is computed at run time, so checks skip it."""

    anchor: str | None = None
    is_aliased = False
    fills_lines = False
    """Whether it is a collection without brackets."""
    is_scattered = False
    """Whether its lines may stand apart, as those of a TOML table do."""

    def __init__(self, start: int, end: int) -> None:
        self.start = start
        self.end = end


class Scalar(Node):
    tag: str | None = None

    def __init__(self, start: int, end: int, text: str, value: object, quote: str = "") -> None:
        self.start = start
        self.end = end
        self.text = text
        """As written, without quotes and escapes."""
        self.value = value
        """As the syntax reads it when no type is expected."""
        self.quote = quote


class Key(Scalar):
    """A TOML key. A table's name is written again in each dotted key and header below it."""

    repeats: "list[Key]"


class Entry(NamedTuple):
    """A member of a mapping or, without a key, of a sequence."""

    key: Scalar | None
    value: Node
    start: int
    value_start: int
    end: int
    """An alias has the node of its anchor, but the entry keeps its own place."""

    @classmethod
    def of(cls, key: Scalar | None, value: Node) -> "Entry":
        return cls(key, value, (key or value).start, value.start, value.end)

    @property
    def name(self) -> str:
        return self.key.text if self.key else ""


class Collection(Node):
    def __init__(self, start: int, end: int, entries: list[Entry], bracketed: bool = True) -> None:
        self.start = start
        self.end = end
        self.entries = entries
        self.bracketed = bracketed
        self.fills_lines = not bracketed


class Sequence(Collection):
    pass


class Mapping(Collection):
    merged: "tuple[Mapping, ...]" = ()
    """The mappings that YAML's `<<` merges in."""

    @property
    def has_computed_keys(self) -> bool:
        """Whether it has Python's `**other`, or a key that is not a literal."""
        return any(entry.key is None for entry in self.entries)

    def effective(self) -> list[Entry]:
        """The mapping's own entries, then those merged with `<<` that they do not replace."""
        if not self.merged:
            return self.entries
        entries = [entry for entry in self.entries if entry.name != "<<"]
        names = {entry.name for entry in entries}
        for mapping in self.merged:
            inherited = [entry for entry in mapping.effective() if entry.name not in names]
            entries += inherited
            names.update(entry.name for entry in inherited)
        return entries

    def get(self, name: str) -> Entry | None:
        return next((entry for entry in self.effective() if entry.name == name), None)


class ReadError(Exception):
    """Text that cannot become a tree."""

    def __init__(self, offset: int, problem: str, remedy: str, fix: Fix | None = None) -> None:
        self.offset = offset
        self.problem = problem
        self.remedy = remedy
        self.fix = fix


class TooLarge(ReadError):
    def __init__(self, offset: int, *, deep: bool) -> None:
        problem = (
            f"the data is nested more than {MAX_DEPTH} levels deep"
            if deep
            else f"there are more than {MAX_NODES:,} values, counting what aliases repeat"
        )
        super().__init__(offset, problem, "Make the data smaller, or exclude the file")


UNSET = object()
"""The result of converting a scalar that counts as not written."""
COMPUTED = object()
"""The result of converting a scalar whose value is known only when the runtime runs."""
MISMATCH = object()
"""The result of converting a scalar of the wrong type."""

_JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}


def convert_strictly(scalar: Scalar, types: tuple[str, ...]) -> object:
    own = _JSON_TYPES.get(type(scalar.value))
    if not types or own in types or (own == "integer" and "number" in types):
        return scalar.value
    if isinstance(scalar.value, float) and scalar.value.is_integer() and "integer" in types:
        return int(scalar.value)
    return MISMATCH


def dotted(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)[1:]


def plain_data(node: Node | None) -> object:
    """The tree as dicts, lists and values. A computed value is None."""
    if isinstance(node, Mapping):
        return {entry.name: plain_data(entry.value) for entry in node.effective()}
    if isinstance(node, Collection):
        return [plain_data(entry.value) for entry in node.entries]
    return node.value if isinstance(node, Scalar) else None
