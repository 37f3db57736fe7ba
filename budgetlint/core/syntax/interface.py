"""What each syntax provides: parsing, comments, edits, and help at a cursor."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from budgetlint.core.syntax.cursor import TypingHelp
from budgetlint.core.syntax.editor import Editor
from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.tree import Node, Range, Scalar, convert_strictly


class Syntax(NamedTuple):
    """One file format, such as YAML or TOML."""

    name: str
    parse: Callable[[str, int, int], Node]
    """The tree of text[start:end], with offsets into the whole text. Raises ReadError."""
    literal: Callable[[object, str], str]
    """A value as one line of source, in the given quotes where the syntax allows them."""
    key: Callable[[str, str], str]
    """Writes a key, with quotes if it needs them."""
    comment_mark: str
    """The mark that opens a line comment. Empty if the format has no comments."""
    comments: Callable[[str, int, int, Node | None], Iterable[Range]]
    """The comments of text[start:end], in order, given its tree if it has one."""
    editor_class: type[Editor]
    typing_class: type[TypingHelp]
    convert: Callable[[Scalar, tuple[str, ...]], object] = convert_strictly
    """A scalar's value, given the types that the schema lists for it."""
    replaces_bad_bytes: bool = False
    """Whether the runtime reads on past a byte that is not UTF-8. None of them reads UTF-16."""

    def editor(self, source: Source, start: int, end: int, root: Node) -> Editor:
        comments = list(self.comments(source.text, start, end, root))
        return self.editor_class(source, (start, end), root, comments, self.literal, self.key)

    def typing_help(self) -> TypingHelp:
        return self.typing_class(self.key)
