"""What the model gets of a tool's output in Gemini CLI with our hook, for previews."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from budgetlint.core.files import write_private
from budgetlint.core.output.decoding import as_utf8
from budgetlint.core.output.output import Output
from budgetlint.core.output.shaping import Shaped, Shaper
from budgetlint.runtimes.gemini.hook.cutting import focused, saved_path

if TYPE_CHECKING:
    from budgetlint.core.hooks.events import Plan
    from budgetlint.runtimes.gemini.shaper import GeminiShaper


class HookShaper(Shaper):
    shapes_failures = True

    def __init__(self, native: GeminiShaper, plan: Plan) -> None:
        self._native, self._plan = native, plan
        self.max_bytes = native.max_bytes

    def shape(self, output: Output, *, save: bool = False) -> Shaped:
        native = self._native
        unhooked = native.shape(output)
        if not unhooked.uri:  # Gemini CLI does not cut it
            return unhooked
        body = Output(b"".join(native.body(as_utf8(output)).chunks))
        path = saved_path(native.folder, str(uuid.UUID(int=0)), body)
        shaped = focused(native.before.decode(), body, native.after.decode(), path, self._plan)
        if shaped is None:
            return native.shape(output, save=save)
        if save:
            write_private(path, body.chunks())
        return shaped._replace(exceeded=unhooked.exceeded)

    def caveats(self, output: Output) -> list[str]:
        return self._native.caveats(output) if self._native.summarises else []
