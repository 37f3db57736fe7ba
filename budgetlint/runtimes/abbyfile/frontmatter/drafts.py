"""The editor's help for a Markdown file that is not yet a whole agent."""

import re

from budgetlint.core.syntax.source import Source
from budgetlint.core.syntax.yaml_scalars import yaml_literal

_BUDGET = """\
context_budget:
  max_output_lines: ${4:500}
  max_output_bytes: ${5:65536}
  on_overflow: ${6:head-tail}
"""
_CONTRACT = """\
return_contract:
  fields:
    - name: ${7:verdict}
      description: ${8:pass or fail, and why}
"""
_PROMPT = "---\n\n${9:Say what the agent does, and how.}\n"
_DESCRIPTION = "description: ${2:When to use this agent}\n"
_OTHER_TOOLS_FOLDER = r"/\.(?!abbyfile/)\w+/(?:agents?|commands?|prompts|rules|skills)/"
_FRONTMATTER = r"\ufeff?---[ \t]*\r?\n((?:(?!---).*\n)*+)"


def templates(name: str, *, has_binary: bool = True) -> dict[str, str]:
    """Snippets for a new agent. One without a binary cuts no output, so it gets no caps."""
    name = re.sub(r"[\\$}]", r"\\\g<0>", yaml_literal(name))
    blocks = _BUDGET + _CONTRACT if has_binary else _CONTRACT
    opening = f"---\nname: ${{1:{name}}}\n{_DESCRIPTION}"
    nested = re.sub("(?m)^(?=.)", "  ", "tools: [${3:Read, Grep}]\n" + blocks)
    second = "---\n\n---\ntools: ${3:Read, Grep}\n" + blocks
    return {
        "agent, one block": f"{opening}abbyfile:\n{nested}{_PROMPT}",
        "agent, two blocks": opening + second + _PROMPT,
    }


def is_draft(source: Source) -> bool:
    """Whether the file has frontmatter, and either a name or a place in a folder of agents."""
    opening = re.match(_FRONTMATTER, source.text)
    if not opening or not may_be_agent(source):
        return False
    return source.path.parent.name == "agents" or bool(re.search("(?m)^name:", opening[1]))


def name_for(source: Source) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", source.path.stem)) or "reviewer"


def may_be_agent(source: Source) -> bool:
    """Whether an unlisted file could be an agent, and is not a skill or another tool's."""
    path = source.path
    is_others = path.name == "SKILL.md" or re.search(_OTHER_TOOLS_FOLDER, path.as_posix())
    return path.suffix.lower() == ".md" and not is_others
