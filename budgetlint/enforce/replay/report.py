"""The result of `budget replay`, and its JSON form."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from budgetlint.core.secrets import mask_secrets
from budgetlint.enforce.replay.account import Sum
from budgetlint.enforce.replay.advice import Advice
from budgetlint.enforce.replay.measure import Replay
from budgetlint.enforce.replay.results import Results
from budgetlint.enforce.replay.suggest import Trial
from budgetlint.enforce.replay.tally import BYTE_CAPS, Tally

_RANKED = 20


class Report(NamedTuple):
    runtime: str
    """That of the budget. With several budgets, the one whose sessions had the most input."""
    replay: Replay
    advice: Sequence[Advice] | None = None
    """None where it was not asked for."""
    trial: Trial | None = None

    def cost_share(self, cost: float) -> float:
        return round(cost / (self.replay.account.cost or 1), 4)

    def to_json(self) -> dict[str, Any]:
        account, overall = self.replay.account, self.replay.results.overall()
        suggestion = self.trial and {
            "text": self.trial.suggestion.text,
            "advice": self.trial.suggestion.advice,
            "commands": self.trial.commands,
            **_results_json(self.trial.results),
        }
        misses = [
            {
                "cause": cause,
                "requests": each.count,
                "tokens": round(each.tokens),
                "cost_share": self.cost_share(each.cost),
            }
            for cause, each in sorted(account.misses.items(), key=lambda each: -each[1].cost)
        ]
        caps = [
            {
                "max_bytes": cap,
                "results_cut": overall.sizes.count_over(cap),
                "bytes_saved": overall.sizes.excess_over(cap),
                "carried_bytes_saved": overall.carried_sizes.excess_over(cap),
            }
            for cap in BYTE_CAPS
        ]
        rankings = {"tools": account.tools, "files": account.files, "subagents": account.agents()}
        return {
            "runtime": self.runtime,
            "transcripts": self.replay.transcripts,
            "sessions": account.sessions,
            "requests": account.requests,
            "input_tokens": account.input_tokens,
            "output_tokens": account.output_tokens,
            "input": account.by_kind(),
            "cache": {
                "read_tokens": account.read_tokens,
                "written_tokens": account.written_tokens,
                "misses": misses,
            },
            "costliest": {
                kind: [
                    {"name": name, "calls": each.count, "tokens": round(each.tokens)}
                    for name, each in ranked(sums, _RANKED)
                ]
                for kind, sums in rankings.items()
            },
            "advice": None if self.advice is None else list(map(self._advice_json, self.advice)),
            **asdict(self.replay.skipped),
            **_results_json(self.replay.results),
            "caps": caps,
            "suggestion": suggestion,
        }

    def _advice_json(self, advice: Advice) -> dict[str, Any]:
        return {
            "runtime": advice.runtime,
            "title": advice.title,
            "field": advice.field,
            "value": advice.value,
            "cost_saved_share": self.cost_share(advice.saving.cost),
            "stress_cost_saved_share": self.cost_share(advice.saving.stress_cost),
            "simulated": True,
            "sessions": advice.saving.sessions,
            "evidence": advice.evidence,
            "risk": advice.risk,
            "risk_share": advice.risk_share and round(advice.risk_share, 4),
            "command": " && ".join(advice.commands) or None,
            "edit": f"{advice.edit}\n{advice.text}".strip(),
        }


def ranked(sums: Mapping[str, Sum], length: int) -> list[tuple[str, Sum]]:
    """The entries with the most tokens. Their names come from transcripts, so they are masked."""
    first = sorted(sums.items(), key=lambda each: (-each[1].tokens, each[0]))[:length]
    return [(mask_secrets(name), each) for name, each in first]


def _results_json(results: Results) -> dict[str, Any]:
    tools = {tool: _tally_json(tally) for tool, tally in results.ranked_tools().items()}
    return {**_tally_json(results.overall()), "tools": tools}


def _tally_json(tally: Tally) -> dict[str, Any]:
    figures: dict[str, int] = {}
    for name, amount in asdict(tally.totals).items():
        if (unit := name.removesuffix("_cut")) in (name, "results"):
            figures[name] = amount
        else:
            figures[f"{unit}_after"] = figures[f"{unit}_before"] - amount
    return {
        **figures,
        "largest": [asdict(result) for result in tally.largest],
        "lost_errors": [asdict(error) for error in tally.lost_errors],
        "kept_errors": [asdict(error) for error in tally.kept_errors],
    }
