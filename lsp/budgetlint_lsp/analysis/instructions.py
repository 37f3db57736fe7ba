"""What a file of instructions costs, for the hover on its first line."""

from collections.abc import Iterator

from budgetlint.core.budget import Selection
from budgetlint.core.errors import BudgetError
from budgetlint.core.wording import count
from budgetlint.runtimes.registry import handshake_of, kinds, kinds_of, open_budget, runtimes
from budgetlint_lsp.analysis.analysed_file import AnalysedFile
from budgetlint_lsp.analysis.describing import as_text, code, describe_size


def describe_instructions(subject: AnalysedFile) -> Iterator[str]:
    """Markdown paragraphs: the size, then what each runtime that reads the file loads of it."""
    source = subject.source
    size = len(source.data)
    yield f"**{code(source.path.name)}**: {describe_size(size)}"
    for kind in kinds_of(source, subject.workspace, subject.kind):
        try:
            yield from _at_the_start(subject, kinds()[kind])
        except (BudgetError, OSError):
            continue  # A fault in the runtime's settings is reported there.


def _at_the_start(subject: AnalysedFile, runtime: str) -> Iterator[str]:
    path = subject.source.path
    selection = Selection(path.parent, runtime=runtime, needs_agent=False)
    handshake = handshake_of(open_budget(selection, subject.workspace))
    if own := next((text for text in handshake.loaded if text.path == path), None):
        title, others = runtimes()[runtime].title, handshake.tokens - own.tokens
        share = f"about {count(own.tokens, 'token')} of it"
        share += f", and {others:,} from other files" if others else ""
        cut = f" Left out: {as_text(own.cut)}." if own.cut else ""
        yield f"Started here, {title} loads {share}.{cut}"
