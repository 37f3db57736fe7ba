"""The project's skills and instructions of today, for sessions that did not record their own."""

import re
from collections import Counter

from budgetlint.core.budget import Budget
from budgetlint.core.errors import BudgetError
from budgetlint.core.transcripts import StartPart
from budgetlint.enforce.replay.simulation import Usage
from budgetlint.runtimes.registry import handshake_of

# The name that the model sees is the one in calls and settings. It need not be the file's.
_LISTED_NAME = re.compile(r"\A- (\S+?):?\s|<name>(.*?)</name>")


class ProjectStart:
    def __init__(self, budget: Budget) -> None:
        self.texts: list[tuple[StartPart, str]] = []
        try:
            loaded = handshake_of(budget).loaded
        except (BudgetError, OSError):
            return  # the linter reports what is wrong with those files
        for each in loaded:
            if each.path and each.role == "skill listing":
                name = _LISTED_NAME.search(each.text)
                if name and each.path.is_relative_to(budget.folder):
                    described = each.text[name.end() :]
                    self.texts.append((StartPart("skill", name[1] or name[2]), described))
            elif each.path and each.role.endswith(("instructions", "import", "rule")):
                self.texts.append((StartPart("instructions", str(each.path)), each.text))

    def filled_in(self, sessions: list[Usage]) -> list[Usage]:
        """Give each session of the project the kinds of parts that it did not record."""
        by_estimator = {each.estimator: Counter[StartPart]() for each in sessions}
        for estimator, tokens in by_estimator.items():
            for part, text in self.texts:
                tokens[part] += estimator.count(text)
        return [_filled_in(each, by_estimator[each.estimator]) for each in sessions]


def _filled_in(usage: Usage, today: Counter[StartPart]) -> Usage:
    if not usage.is_of_project:
        return usage
    recorded = {part.kind for part in usage.loaded}
    missing = {part: tokens for part, tokens in today.items() if part.kind not in recorded}
    fits = sum(missing.values()) < usage.start_tokens  # else the files have grown since
    return usage._replace(loaded=usage.loaded | missing) if fits else usage
