"""The schemas, which describe each field once. docs/development.md explains `x-` keys."""

import json
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import budgetlint_schema

from budgetlint.core.config.spelling import did_you_mean
from budgetlint.core.errors import UsageError
from budgetlint.core.findings import Effect
from budgetlint.core.wording import listing, quote

Schema = dict[str, Any]

_FOLDER = Path(budgetlint_schema.__file__).parent
_MOST_WORDS = 16
_SUFFIX = ".schema.json"


class Field:
    """One value's schema, with every reference resolved."""

    def __init__(self, schema: Schema, effects: dict[str, Effect] | None = None) -> None:
        self.schema = schema
        listed = schema.get("type", [])
        self.types: tuple[str, ...] = (listed,) if isinstance(listed, str) else tuple(listed)
        self.type = self.types[0] if self.types else None
        """The type that the runtime decodes. Later ones are for other validators of the text."""
        self.unit: str | None = schema.get("x-unit")
        self.default: Any = schema.get("default")
        self.description: str = schema.get("description", "")
        self.is_setting = bool(self.types) and self.type != "object"
        """Whether it is one value. A block is not, and nor is a key that has no type."""
        self.takes_any_case = "x-any-case" in schema
        self.closed = schema.get("additionalProperties") is False
        self.effects: dict[str, Effect] = (effects or {}) | {
            fault: Effect(effect) if isinstance(effect, str) else Effect(**effect)
            for fault, effect in schema.get("x-effects", {}).items()
        }
        """What the runtime does with a `mistyped` or `invalid` value, or an `unknown` key."""

    @cached_property
    def properties(self) -> dict[str, "Field"]:
        listed = self.schema.get("properties", {})
        return {name: Field(child, self.effects) for name, child in listed.items()}

    @cached_property
    def items(self) -> "Field":
        return Field(self.schema.get("items", {}), self.effects)

    @cached_property
    def named_by_user(self) -> dict[str, "Field"]:
        """The fields under keys that authors choose, by the pattern of the key."""
        patterns = dict(self.schema.get("patternProperties", {}))
        if isinstance(other := self.schema.get("additionalProperties"), dict):
            patterns[""] = other
        elif not self.closed and not self.properties:
            patterns[""] = {}
        return {pattern: Field(child, self.effects) for pattern, child in patterns.items()}

    @property
    def choices(self) -> list[str]:
        listed = self.schema.get("enum") or self.schema.get("x-choices", [])
        return [choice for choice in listed if choice and isinstance(choice, str)]

    def canonical_name(self, key: str) -> str:
        """The key as the schema has it, where the runtime takes any letter case."""
        return key.lower() if self.takes_any_case and self._has(key.lower()) else key

    def _has(self, key: str) -> bool:
        return key in self.properties or any(re.search(form, key) for form in self.named_by_user)

    def child(self, key: str | int) -> "Field | None":
        if isinstance(key, int):
            return self.items
        if known := self.properties.get(self.canonical_name(key)):
            return known
        chosen = self.named_by_user.items()
        return next((field for pattern, field in chosen if re.search(pattern, key)), None)

    def at(self, *path: str | int) -> "Field | None":
        child = self.child(path[0]) if path else None
        return child.at(*path[1:]) if child else None if path else self

    def keys_of(self, name: str, *, or_block: bool = False) -> tuple[str, ...] | None:
        """The keys in a dotted name. One that an author chose, such as `gpt-4.1`, may hold dots."""
        words = name.split(".")
        for length in range(1, len(words) + 1) if len(words) <= _MOST_WORDS else ():
            key, rest = ".".join(words[:length]), ".".join(words[length:])
            if not key or (child := self.child(key)) is None:
                continue
            if length == len(words) and (child.is_setting or (or_block and child.type)):
                return (self.canonical_name(key),)
            if child.type == "object" and (inner := child.keys_of(rest, or_block=or_block)):
                return (self.canonical_name(key), *inner)
        return None

    def walk(self) -> Iterator[tuple[tuple[str, ...], "Field"]]:
        """Every field that fixed keys lead to, parents first."""
        for name, child in self.properties.items():
            yield (name,), child
            yield from (((name, *path), field) for path, field in child.walk())

    @cached_property
    def leaves(self) -> dict[str, "Field"]:
        """The fields that hold a value and not a block, by dotted name."""
        return {".".join(path): field for path, field in self.walk() if field.type != "object"}

    @cached_property
    def settings(self) -> dict[str, "Field"]:
        """The leaves that have a type and are no alias, by dotted name."""
        return {
            ".".join(path): field
            for path, field in self.walk()
            if field.is_setting and self.main_path(path) == path
        }

    def main_path(self, path: tuple[str | int, ...]) -> tuple[str | int, ...]:
        """Return the path with each alias replaced by the key that its `x-alias-of` names."""
        main: list[str | int] = []
        field: Field | None = self
        for key in path:
            field = field and field.child(key)
            alias = field and field.schema.get("x-alias-of")
            for step in alias.split("/") if alias else [key]:
                if alias and step == "..":
                    main.pop()
                else:
                    main.append(step)
        return tuple(main)

    def alias_rank(self, path: tuple[str | int, ...]) -> list[int]:
        """Return a key that sorts the paths of one setting, the one that wins first."""
        fields = (self.at(*path[: depth + 1]) for depth in range(len(path)))
        schemas = (field.schema for field in fields if field)
        return [-1 if "x-alias-wins" in each else int("x-alias-of" in each) for each in schemas]

    def lifts_limit(self, value: object) -> bool:
        """Whether `x-no-limit` lists this value. There, -1 stands for every negative number."""
        listed = self.schema.get("x-no-limit", ())
        if isinstance(value, int | float) and value < 0 and -1 in listed:
            return True
        return any(type(value) is type(each) and value == each for each in listed)

    def controls_access(self, path: tuple[str | int, ...]) -> bool:
        """Whether a field on this path, or below it, says what an agent may do."""
        fields = [self.at(*path[:end]) for end in range(len(path) + 1)]
        below = (field for _, field in fields[-1].walk()) if fields[-1] else ()
        return any(field and "x-access" in field.schema for field in (*fields, *below))

    def effect(self, fault: str) -> Effect | None:
        """What the runtime does about that kind of fault here, if it is known."""
        return self.effects.get(fault)


def schema_names() -> list[str]:
    """The schemas' names, without the files that only hold definitions for the others."""
    files = [path.name for path in _FOLDER.glob("*" + _SUFFIX)]
    whole = [file for file in files if not {"type", "$ref"}.isdisjoint(_read(file))]
    return sorted(file.removesuffix(_SUFFIX) for file in whole)


@cache
def load_schema(name: str) -> Field:
    """A schema by its file's name. Its `.schema` needs no other file."""
    document = _read(name + _SUFFIX)
    return Field({"$schema": document["$schema"]} | _inline(document, name + _SUFFIX))


def published_schema(name: str) -> Schema:
    names = schema_names()
    if name not in names:
        remedy = did_you_mean(name, names) or f"Choose {listing(names)}"
        raise UsageError(f"there is no schema {quote(name)}. {remedy}")
    return load_schema(name).schema


@cache
def _read(file: str) -> Schema:
    document: Schema = json.loads((_FOLDER / file).read_bytes())
    return document


def _inline(schema: Any, file: str) -> Any:
    if not isinstance(schema, dict):
        return schema
    own = {
        keyword: value if keyword == "default" else _inline(value, file)
        for keyword, value in schema.items()
        if keyword not in ("$ref", "$defs", "$schema")
    }
    if "$ref" not in schema:
        return own
    other_file, _, pointer = schema["$ref"].partition("#")
    target = _read(other_file or file)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _narrow(_inline(target, other_file or file), own)


def _narrow(base: Schema, changes: Schema) -> Schema:
    """A referenced schema with the keywords beside the reference applied.

    `false` removes a property.
    """
    merged = dict(base)
    for keyword, value in changes.items():
        if isinstance(base.get(keyword), dict) and value is False:
            del merged[keyword]
        elif isinstance(base.get(keyword), dict) and isinstance(value, dict):
            merged[keyword] = _narrow(base[keyword], value)
        else:
            merged[keyword] = value
    return merged
