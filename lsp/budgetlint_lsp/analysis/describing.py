"""Fields and values in Markdown."""

import re

from budgetlint.core.config.schema import Field
from budgetlint.core.config.units import INT64_MAX, format_size
from budgetlint.core.config.values import shown
from budgetlint.core.output.tokens import TokenEstimator
from budgetlint.core.wording import printable


def code(text: str) -> str:
    """Users' text as a code span that it cannot close."""
    fence = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def as_text(sentence: str) -> str:
    """One of our sentences. If it may quote a user's markup, it becomes a code span."""
    is_plain = re.fullmatch(r"(?:[\w ,.;:'()%/-]|`[^`]+`)*", sentence) and "//" not in sentence
    return printable(sentence) if is_plain else code(sentence)


def code_block(lines: list[str]) -> str:
    fence = "`" * max(_longest_backticks("\n".join(lines)) + 1, 3)
    return "\n".join([fence + "text", *map(printable, lines), fence])


def without_emphasis(markdown: str) -> str:
    """Markdown without bold marks, for a plain-text client. Stars in code are the user's own."""
    return re.sub(r"(?s)((`++).*?(?<!`)\2(?!`))|\*\*", r"\1", markdown)


def describe_size(size: int, estimator: TokenEstimator | None) -> str:
    tokens = f", an estimated {estimator.of_size(size):,} tokens" if estimator else ""
    return format_size(size) + tokens


def describe_value(field: Field, value: object, estimator: TokenEstimator | None = None) -> str:
    if value is None:
        return "not set"
    if field.unit == "bytes" and isinstance(value, int) and 0 < value <= INT64_MAX:
        return f"{code(shown(value))} ({describe_size(value, estimator)})"
    return code(shown(value) or '""')


def describe_field(field: Field, estimator: TokenEstimator | None = None) -> list[str]:
    """A field's description and default, as Markdown paragraphs."""
    paragraphs = [field.description] if field.description else []
    if field.default not in (None, {}, [], ""):
        paragraphs.append(f"Default: {describe_value(field, field.default, estimator)}")
    return paragraphs


def describe_choice(field: Field, value: object) -> str:
    meanings: dict[str, str] = field.schema.get("x-choices", {})
    return meanings.get(value, "") if isinstance(value, str) else ""


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
