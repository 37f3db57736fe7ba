"""The settings that decide what a session starts with, merged as Claude Code merges them."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any

from budgetlint.core.output.tokens import CLAUDE_4_6, TokenEstimator, estimator_for

if TYPE_CHECKING:
    from budgetlint.runtimes.claude_code.settings.budget import ClaudeCodeBudget

_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_LONG_PROMPT_MODEL = re.compile(r"opus-4-7|sonnet-5(?!-\d\b)")


class SessionSettings:
    """All of a session's settings as plain values, also those that set no budget."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values

    @classmethod
    def of(cls, budget: "ClaudeCodeBudget") -> "SessionSettings":
        values: dict[str, Any] = {"env": dict(budget.workspace.environ)}
        for file in budget.files:
            values = _merged(values, file.data)
        # For the keys in our schema, the resolver knows better: of bad values, and of `--set`.
        values["skillOverrides"] = {}
        for name, setting in budget.resolved.items():
            block, dot, key = name.partition(".")
            if not dot:
                values[name] = setting.value
            elif block in ("env", "skillOverrides") and isinstance(values.get(block), dict):
                values[block][key] = None if setting.origin == "default" else setting.value
        return cls(values)

    def changed(self, settings: Mapping[str, Any]) -> "SessionSettings":
        """Return these settings with a stronger file on top."""
        return SessionSettings(_merged(self.values, settings))

    def get(self, *keys: str) -> Any:
        return value_at(self.values, *keys)

    def switch(self, variable: str) -> bool | None:
        """Return whether a variable is on or off. None if it is neither."""
        word = str(self.get("env", variable)).strip().lower()
        return word in _ON if word in _ON + _OFF else None

    def denies(self, tool: str, argument: str | None = None) -> bool:
        """Return whether `permissions.deny` takes the tool, or one of its choices, away."""
        if argument and f"{tool}({argument})" in self._denied:
            return True
        return any(fnmatchcase(tool, rule) for rule in self._whole_tool_rules)

    @cached_property
    def _denied(self) -> set[str]:
        rules = texts_in(self.get("permissions", "deny"))
        return {re.sub(r"^Task\b", "Agent", rule).removesuffix("(*)") for rule in rules}

    @cached_property
    def _whole_tool_rules(self) -> list[str]:
        return [rule for rule in self._denied if "(" not in rule]

    @property
    def model(self) -> str:
        """The model that the settings name, or nothing."""
        name = str(self.get("env", "ANTHROPIC_MODEL") or self.get("model") or "").lower()
        name = "sonnet" if name == "opusplan" else name  # Opus only plans
        alias, bracket, window = name.partition("[")
        pinned = self.get("env", f"ANTHROPIC_DEFAULT_{alias.upper()}_MODEL")
        return str(pinned).lower() + bracket + window if pinned else name

    def on_model(self, model: object) -> "SessionSettings":
        """Return the settings of a sub-agent that names this model."""
        if not isinstance(model, str) or model == "inherit":
            return self
        return self.changed({"env": {"ANTHROPIC_MODEL": model}})

    @property
    def estimator(self) -> TokenEstimator:
        return estimator_for(self.model)

    @property
    def is_older_model(self) -> bool:
        return self.estimator is CLAUDE_4_6

    @property
    def window_tokens(self) -> int:
        is_small = self.is_older_model and "[1m]" not in self.model
        return 200_000 if is_small or self.switch("CLAUDE_CODE_DISABLE_1M_CONTEXT") else 1_000_000

    @property
    def has_long_prompt(self) -> bool:
        """Whether the system prompt and the tools have their long wording, as on older models."""
        is_simple = self.switch("CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT")
        if is_simple is not None:
            return not is_simple
        return self.is_older_model or bool(_LONG_PROMPT_MODEL.search(self.model))

    @property
    def has_memory(self) -> bool:
        is_off = self.switch("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
        return bool(self.get("autoMemoryEnabled")) if is_off is None else not is_off

    @property
    def has_workflows(self) -> bool:
        is_off = self.get("disableWorkflows") or self.get("enableWorkflows") is False
        return not (is_off or self.switch("CLAUDE_CODE_DISABLE_WORKFLOWS"))

    @property
    def has_bundled_skills(self) -> bool:
        variable = self.switch("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS")
        return not (self.get("disableBundledSkills") or variable)


def value_at(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def texts_in(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _merged(weaker: Any, stronger: Any) -> Any:
    if isinstance(weaker, Mapping) and isinstance(stronger, Mapping):
        return {**weaker, **{key: _merged(weaker.get(key), stronger[key]) for key in stronger}}
    if isinstance(weaker, list) and isinstance(stronger, list):
        return weaker + stronger
    return stronger
