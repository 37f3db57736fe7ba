"""The instruction files that a Codex session starts with."""

from budgetlint.core.handshake import Handshake, LoadedText
from budgetlint.core.syntax.source import display_path
from budgetlint.core.wording import count
from budgetlint.runtimes.codex.budget import CodexBudget, project_instructions
from budgetlint.runtimes.codex.config_file import DOC_LIMIT
from budgetlint.runtimes.codex.instructions import user_instructions
from budgetlint.runtimes.codex.places import INSTRUCTIONS


def handshake_of(budget: CodexBudget) -> Handshake:
    loaded, warnings = [], []
    if own := user_instructions(budget.workspace):
        loaded.append(LoadedText("user instructions", own.path, own.text.strip()))
    if budget.state.is_distrusted():
        return Handshake(
            loaded,
            budget.token_estimator,
            ["the project is marked untrusted, so its files are not loaded"],
        )
    limit = f"{DOC_LIMIT} is {budget.resolved[DOC_LIMIT].value}"
    for file in project_instructions(budget):
        path = file.source.path
        if file.text:
            cut = f"the last {count(file.lost, 'byte')}, since {limit}" if file.lost else ""
            loaded.append(LoadedText("instructions", path, file.text, cut))
        elif file.lost:
            warnings.append(f"{display_path(path)} is not loaded, since {limit}")
        elif path.name == INSTRUCTIONS[0] and budget.workspace.is_file(path.with_name("AGENTS.md")):
            warnings.append(f"{display_path(path)} is empty, and hides the AGENTS.md beside it")
    return Handshake(loaded, budget.token_estimator, cautions=warnings)
