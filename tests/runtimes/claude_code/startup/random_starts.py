"""Seeded random projects for Claude Code's start, and what we say that each one loads."""

import json
import random
import re
import zlib

from budgetlint.core.budget import Selection
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.registry import handshake_of, open_budget

MEMORY = "home/memory/MEMORY.md"
INSTRUCTION_FILES = [
    *(f"project/{name}" for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")),
    *(f"project/.claude/{name}" for name in ("CLAUDE.md", "AGENTS.md")),
    *(f"project/app/{name}" for name in ("CLAUDE.md", "AGENTS.md", ".claude/rules/near.md")),
    *(f"project/.claude/rules/{name}.md" for name in ("r", "s", "deep/t")),
    *(f"home/.claude/{name}" for name in ("CLAUDE.md", "rules/mine.md")),
    *(f"etc/claude-code/{name}" for name in ("CLAUDE.md", ".claude/rules/firm.md")),
]
IMPORTED_FILES = [
    *(f"project/docs/{name}" for name in ("a.md", "b_c.md", "d e.md", "f.txt", "g.mdx", "NOTES")),
    *(f"project/app/{name}" for name in ("h.md", "i.json", "j.png", "k.MD", "l.md", "m.md")),
    "home/outside.md",
]
INLINE = [
    *("@P", "See @P.", "@P, then", "(@P)", "(see @P)", "**@P**", "*@P*", "_@P_", "`@P`"),
    *("`a @P b`", "``a ` @P``", "[@P](u)", "[t](@P)", '"@P"', "@P:", "@P#part", "me@P", "\\@P"),
    *("<b>@P</b>", "a <!-- @P --> b", "~~@P~~", "@P's", "@P?!", "**Read:** @P", "é @P —"),
    "![@P](u)",
]
BLOCKS = [
    *("L", "L\nL", "# L", "L\n---", "> L", "> - L", "- L\n- L", "1. L\n\n2. L", "- a\n  - L"),
    *("- [ ] L", "- a\n\n  L", "    L", "\tL", "```\nL\n```", "~~~md\nL\n~~~", "a\n    L"),
    *("- a\n  ```\n  L\n  ```", "| a |\n|---|\n| L |", "<div>\nL\n</div>", "<details>\n\nL"),
    *(
        "<!-- note -->",
        "<!--\n@P\n\n-->",
        "<!-- note --> @P",
        "<!-- a -->\nL",
        "```\n<!-- a -->\n```",
    ),
]
FRONTMATTER = [
    "title: t",
    'paths: "**"',
    "paths: src/**",
    "paths:\n  - '*.py'",
    "paths: []",
    "a: [",
]
EXCLUDES = ["**/{r,s}.md", "**/deep/**", "**/app/CLAUDE.md", "**/a.md", "r.md", "**/CLAUDE*.md"]
WORDS = ["ship", "Review", "a", "the tests", "é", "中文", "😀", "<x>", "&", "it's", "1.5", "(b)"]


def random_start(seed):
    """Return a case's `files`, the folder `cwd` in which it starts, and its `model`."""
    chance = random.Random(seed)
    files = _instructions(chance) | _skills(chance) | _agents(chance)
    settings = {"autoMemoryDirectory": "~/memory"}
    model = chance.choice(["sonnet", "sonnet", "opus", "claude-haiku-4-5", "claude-opus-4-6[1m]"])
    if chance.random() < 0.6:
        files[MEMORY] = _memory(chance)
    for key, values in {
        "claudeMdExcludes": [chance.sample(EXCLUDES, 2)],
        "skillListingMaxDescChars": [60, 300, 2000],
        "skillListingBudgetFraction": [0.002, 0.003, 0.02],
        "skillOverrides": [{"s1": "off", "s2": "name-only", "dataviz": "name-only"}],
        "disableBundledSkills": [True],
        "autoMemoryEnabled": [False, True],
        "permissions": [{"deny": ["Agent(own1)", "Bash"]}],
        "env": [
            {"SLASH_COMMAND_TOOL_CHAR_BUDGET": str(chance.randrange(6000, 12000))},
            {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"},
            {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"},
        ],
    }.items():
        if chance.random() < 0.25:
            settings[key] = chance.choice(values)
    files["home/.claude/settings.json"] = json.dumps(settings | {"model": model})
    return {"files": files, "cwd": chance.choice(["project"] * 3 + ["project/app"]), "model": model}


def _instructions(chance):
    names = [*chance.sample(INSTRUCTION_FILES, chance.randint(2, 8)), *IMPORTED_FILES]
    return {name: _markdown(chance, name) for name in names}


def _markdown(chance, name):
    def path(_):
        target = chance.choice(IMPORTED_FILES).replace(" ", "\\ ")
        if target.startswith("home/"):
            return "@~/outside.md"
        is_absolute = chance.random() < 0.2 or name.startswith("etc/")
        return "@" + ("@ROOT@/" if is_absolute else "../" * name.count("/")) + target

    blocks = chance.choices(BLOCKS, k=chance.randint(1, 3))
    text = re.sub("L", lambda _: chance.choice(INLINE), "\n\n".join(blocks))
    text = re.sub("@P", path, text) + "\n"
    if chance.random() < 0.3:
        text = f"---\n{chance.choice(FRONTMATTER)}\n---\n{text}"
    return _as_saved(chance, text)


def _as_saved(chance, text):
    return text.replace("\n", "\r\n") if chance.random() < 0.15 else text


def _memory(chance):
    lines, width = chance.choice([(5, 40), (199, 20), (201, 20), (260, 60), (126, 198), (1, 26000)])
    letter = chance.choice("wé😀")
    text = "".join(f"{letter * (width + chance.randint(-2, 2))}\n" for _ in range(lines))
    return _as_saved(chance, chance.choice(["", "\n", "---\na: b\n---\n", "<!-- a -->\n"]) + text)


def _description(chance, key="description"):
    text = "Does " + " ".join(chance.choices(WORDS, k=chance.choice([2, 8, 60, 120, 450])))
    forms = ["{}", '"{}"', "|\n  {}\n  More.", ">-\n  {}\n  More.", "Use when: {}", "{} # why"]
    return f"{key}: {chance.choice(forms).format(text)}\n"


def _skills(chance):
    files = {}
    extras = [
        "paths: src/**",
        "disable-model-invocation: true",
        "user-invocable: false",
        "name: A b",
    ]
    for number in range(chance.choice([0, 3, 8, 25, 70])):
        keys = _description(chance) if chance.random() < 0.9 else "license: MIT\n"
        if chance.random() < 0.2:
            keys += _description(chance, "when_to_use")
        if chance.random() < 0.3:
            keys += chance.choice([*extras, f"name: s{number}", f"name: s{number}-x"]) + "\n"
        body = chance.choice(["# Title\nText.", "word " * 30, ""])
        home = chance.choice(["project"] * 4 + ["home", "project/app"])
        name = f"s{chance.choice([number] * 5 + [0])}{chance.choice(['', '', '-a', '_b', 'C'])}"
        place = chance.choice(["skills/{}/SKILL.md"] * 3 + ["commands/{}.md", "commands/sub/{}.md"])
        files[f"{home}/.claude/{place.format(name)}"] = _as_saved(chance, f"---\n{keys}---\n{body}")
    return files


def _agents(chance):
    files = {}
    extras = ["", "tools: Read, Bash\n", "tools: [Read]\nmemory: user\n", "disallowedTools: Edit\n"]
    for number in range(chance.randint(0, 5)):
        name = chance.choice(["own{}"] * 4 + ["own:{}", "-own{}"]).format(number)
        keys = f"name: {name}\n" + chance.choice(extras)
        keys += _description(chance) if chance.random() < 0.9 else ""
        for home in chance.sample(["project", "home", "project/app"], chance.randint(1, 2)):
            text = f"---\n{keys.replace('Does', home)}---\nPrompt.\n"
            files[f"{home}/.claude/agents/a{number}.md"] = _as_saved(chance, text)
    return files


def our_start(sandbox, monkeypatch, cwd="project", agent=None):
    sandbox.enter(monkeypatch, cwd, {"BUDGETLINT_SYSTEM_ROOT": "@ROOT@"})
    selection = Selection(sandbox.folder(cwd), agent, "claude-code")
    return handshake_of(open_budget(selection, Workspace()))


def texts_of(handshake, sandbox):
    """Return the loaded files by path, and the lines of both listings, as the model gets them."""
    texts = {"files": {}, "skills": [], "agents": []}
    for text in handshake.texts:
        if text.role == "skill listing":
            texts["skills"].append(text.text.removesuffix("\n"))
        elif text.role == "agent description":
            texts["agents"].append(text.text.removesuffix("\n"))
        elif text.role not in ("prompt", "preloaded skill"):
            texts["files"][str(text.path.relative_to(sandbox.root))] = sandbox.portable(text.text)
    texts["agents"].sort()
    return texts


def summary(texts):
    """Return a short form to record: the size of each file, and a checksum of each listing."""
    listings = {key: "\n".join(texts[key]).encode() for key in ("skills", "agents")}
    return {
        "files": {name: len(text.encode()) for name, text in sorted(texts["files"].items())},
        **{key: [len(texts[key]), len(data), zlib.crc32(data)] for key, data in listings.items()},
    }
