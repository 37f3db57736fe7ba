"""TOML 1.1: its parser, comments, edits and help at a cursor."""

from budgetlint.core.syntax.interface import Syntax
from budgetlint.core.syntax.toml_syntax.cursor import TomlTypingHelp
from budgetlint.core.syntax.toml_syntax.editor import TomlEditor
from budgetlint.core.syntax.toml_syntax.parsing import parse_toml
from budgetlint.core.syntax.toml_syntax.tokens import convert, toml_comments, toml_key, toml_literal

__all__ = ["TOML", "parse_toml", "toml_key", "toml_literal"]

TOML = Syntax(
    "toml",
    parse_toml,
    toml_literal,
    toml_key,
    "#",
    toml_comments,
    TomlEditor,
    TomlTypingHelp,
    convert,
)
