"""The hook's work on a response that may be over its limit."""

import os
from contextlib import ExitStack

from budgetlint.core.errors import BudgetError
from budgetlint.core.output.output import FileOutput, Output
from budgetlint.runtimes.claude_code.hook.responses import read_response
from budgetlint.runtimes.claude_code.hook.shaper import HookShaper


def cut_response(shaper: HookShaper, response: object) -> object:
    """The response with its text cut and saved, or None if it stands."""
    # Under a cap on lines, stderr is cut with the rest.
    result = read_response(shaper.tool, response, 0 if shaper.max_lines else shaper.max_bytes or 0)
    if result is None:
        return None
    output = Output(result.text)
    with ExitStack() as files:
        if path := result.saved_in:
            # A sandboxed command must not get another file shown by putting a link there.
            if os.path.islink(path) or not os.path.isfile(path):
                return None
            output = FileOutput(files.enter_context(open(path, "rb")))
        shaped = shaper.shape(output, save=True, result=result)
        if shaped.failure:
            raise BudgetError(shaped.failure)
        return result.with_text(shaped.text) if shaped.changed else None
