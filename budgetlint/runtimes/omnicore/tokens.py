"""OmniCoreAgent's two ways to count tokens: cl100k_base or, when it cannot load that, words."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable

from budgetlint.core.errors import BudgetError, UsageError, missing_extra
from budgetlint.core.wording import quote

_TOKENS_PER_WORD = 1.3
# Places where cl100k_base always starts a token, whatever stands further left or right.
_TOKEN_BOUNDARY = re.compile(r"[A-Za-z](?=[ -@\[-`{-~])|[0-9](?=[ -/:-~])|\S(?= )|\n(?=\S)")


class TokenCounter(ABC):
    name: str
    description: str

    @abstractmethod
    def count(self, text: str) -> int: ...

    @abstractmethod
    def count_pieces(self, pieces: Iterable[str]) -> int:
        """The count of the joined pieces, without holding them all."""

    @abstractmethod
    def truncate(self, text: str, tokens: int) -> str: ...

    def size_within(self, tokens: float) -> float:
        """Return a size in bytes up to which no text has more than `tokens` tokens."""
        return tokens


class Words(TokenCounter):
    name = "words"
    description = f"words x {_TOKENS_PER_WORD}, as OmniCoreAgent counts offline"

    def count(self, text: str) -> int:
        return int(len(text.split()) * _TOKENS_PER_WORD)

    def count_pieces(self, pieces: Iterable[str]) -> int:
        words, inside_word = 0, False
        for piece in filter(None, pieces):
            words += len(piece.split()) - (inside_word and not piece[0].isspace())
            inside_word = not piece[-1].isspace()
        return int(words * _TOKENS_PER_WORD)

    def truncate(self, text: str, tokens: int) -> str:
        words = text.split()
        lengths = range(1, len(words) + 1)
        fitting = bisect_right(lengths, tokens, key=lambda n: int(n * _TOKENS_PER_WORD))
        return " ".join(words[:fitting])

    def size_within(self, tokens: float) -> float:
        return 2 * int(tokens / _TOKENS_PER_WORD)  # a letter and a space


class Cl100k(TokenCounter):
    """Counts with tiktoken. It downloads the vocabulary, unless TIKTOKEN_CACHE_DIR holds it."""

    name = "cl100k"
    description = "cl100k_base, as OmniCoreAgent counts online"

    def __init__(self) -> None:
        try:
            import tiktoken
        except ImportError:
            raise missing_extra("tokens", "`--tokens cl100k`") from None
        try:
            self._encoding = tiktoken.get_encoding("cl100k_base")
        except (OSError, ValueError) as error:
            raise UsageError(
                f"cannot download the cl100k_base vocabulary ({type(error).__name__}): set "
                "TIKTOKEN_CACHE_DIR to a folder that contains it, or use `--tokens words`"
            ) from None

    def count(self, text: str) -> int:
        return len(self._encode(text))

    def count_pieces(self, pieces: Iterable[str]) -> int:
        total, waiting = 0, ""
        for piece in pieces:
            if boundary := _TOKEN_BOUNDARY.search(piece):
                total += self.count(waiting + piece[: boundary.end()])
                waiting = piece[boundary.end() :]
            else:
                waiting += piece
        return total + self.count(waiting)

    def truncate(self, text: str, tokens: int) -> str:
        return self._encoding.decode(self._encode(text)[:tokens])

    def _encode(self, text: str) -> list[int]:
        try:
            # Not encode_ordinary, which panics where this raises.
            return self._encoding.encode(text, disallowed_special=())
        except ValueError as error:
            raise BudgetError(
                f"tiktoken cannot count this text ({error}), so OmniCoreAgent would fail on it too:"
                " use `--tokens words`"
            ) from None


def token_counter(name: str | None) -> TokenCounter:
    """The counter of that name. The default is words, which needs no network."""
    if name in (None, Words.name):
        return Words()
    if name == Cl100k.name:
        return Cl100k()
    raise UsageError(f"there is no token counter {quote(str(name))}: use `words` or `cl100k`")
