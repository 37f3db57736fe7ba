"""Seeded random projects for Claude Code's start, and what we say that each one loads."""

import json
import random
import re
import zlib

from budgetlint.core.budget import Selection
from budgetlint.core.workspace import Workspace
from budgetlint.runtimes.claude_code.startup.skills import BUILT_IN_SKILLS
from budgetlint.runtimes.registry import handshake_of, open_budget

MEMORY = "home/memory/MEMORY.md"
MODELS = [
    *("sonnet", "sonnet", "opus", "haiku", "fable", "sonnet[1m]", "opusplan", "claude-opus-4-7"),
    *("claude-haiku-4-5", "claude-sonnet-4-5", "claude-sonnet-4-6", "claude-opus-4-6[1m]"),
]
PROJECT_FOLDERS = [*["project"] * 5, "home/code", "home/code", "home/plain", "plain"]
"""The plain ones are not git repositories."""
WORKTREE = {
    "project/app/.git": "gitdir: @ROOT@/project/.git/worktrees/app\n",
    "project/.git/worktrees/app/HEAD": "ref: refs/heads/app\n",
    "project/.git/worktrees/app/commondir": "../..\n",
    "project/.git/worktrees/app/gitdir": "@ROOT@/project/app/.git\n",
}
INSTRUCTION_FILES = [
    *(f"project/{name}" for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "claude.md")),
    *(f"project/.claude/{name}" for name in ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md")),
    *(f"project/app/{name}" for name in ("CLAUDE.md", "AGENTS.md", ".claude/rules/near.md")),
    *(f"project/.claude/rules/{name}" for name in ("r.md", "s.md", "deep/t.md")),
    *(f"project/.claude/rules/{name}" for name in (".u.md", "v.MD", "w.mdc", "é x.md")),
    *(f"home/.claude/{name}" for name in ("CLAUDE.md", "rules/mine.md", "AGENTS.md")),
    *(f"etc/claude-code/{name}" for name in ("CLAUDE.md", ".claude/rules/firm.md")),
    *("CLAUDE.md", "AGENTS.md", ".claude/rules/above.md"),
]
IMPORTED_FILES = [
    *(f"project/docs/{name}" for name in ("a.md", "b_c.md", "d e.md", "f.txt", "g.mdx", "NOTES")),
    *(f"project/app/{name}" for name in ("h.md", "i.json", "j.png", "k.MD", "l.md", "m.md")),
    *(f"project/{name}" for name in ("é.md", "_n.md", ".o", "p(1).md", "__q__/r.py", "s&t.md")),
    "home/outside.md",
]
LINKS = {
    "project/CLAUDE.md": ["AGENTS.md", "docs/a.md", "../home/outside.md", "missing.md"],
    "project/AGENTS.md": ["app/h.md"],
    "project/.claude/rules/linked.md": ["../../docs/a.md", "../../../home/outside.md", "r.md"],
    "project/.claude/rules/shared": ["../../docs", "."],
    "home/.claude/CLAUDE.md": ["../outside.md"],
    "project/.claude/skills/linked": ["../../../home/.claude/skills/s0", "s1", "../../kept"],
    "project/.claude/commands/linked.md": ["../../kept/SKILL.md"],
}
INLINE = [
    *("@P", "See @P.", "@P, then", "(@P)", "(see @P)", "**@P**", "*@P*", "_@P_", "`@P`"),
    *("`a @P b`", "``a ` @P``", "[@P](u)", "[t](@P)", '"@P"', "@P:", "@P#part", "me@P", "\\@P"),
    *("<b>@P</b>", "a <!-- @P --> b", "~~@P~~", "@P's", "@P?!", "**Read:** @P", "é @P —"),
    *("![@P](u)", "@P @P", "@P,@P", "a\t@P", "a\xa0@P", "@P。", "@P...", "@P/", "@P;", "@@P"),
    *("**a**@P", "`a`@P", "[@P]", "[see @P]", "<@P>", "&#64;P", "@P&nbsp;", "@P\\", "@P*", '@P"'),
    *("@P<br>", "<code>@P</code>", "a ` @P", "***@P***", "http://u/ @P", "@P:12", "~@P~"),
]
BLOCKS = [
    *("L", "L\nL", "# L", "L\n---", "> L", "> - L", "- L\n- L", "1. L\n\n2. L", "- a\n  - L"),
    *("- [ ] L", "- a\n\n  L", "    L", "\tL", "```\nL\n```", "~~~md\nL\n~~~", "a\n    L"),
    *("- a\n  ```\n  L\n  ```", "| a |\n|---|\n| L |", "<div>\nL\n</div>", "<details>\n\nL"),
    *("<!-- note -->", "<!--\n@P\n\n-->", "<!-- note --> @P", "<!-- a -->\nL", "<!-- open\n\nL"),
    *(
        "```\n<!-- a -->\n```",
        "  <!-- a -->",
        "<!-- a --><!-- b -->",
        "- <!-- a -->",
        "a\n<!--b-->",
    ),
    *(
        "> <!-- @P -->",
        "|a|b|\n|-|-|\n|L|L|",
        "a | b\n--|--\nL | L",
        "```\nL",
        "````\n```\nL\n````",
    ),
    *("<rules>\nL\n</rules>", "<rules>L</rules>", "a\n<rules>\nL", "<pre>\n\nL\n</pre>", "## L ##"),
    *("> ```\n> L\n> ```", "- a\n\n      L", "- a\n\t- L", "* L\nL", "- # L", "- > L", "1) L"),
    *("[^1]: L", "[u]: @P", "   L", "> a\nL", "- a\n    - b\n        - L", "- a\n  - b\n\n  L"),
]
FRONTMATTER = [
    *("title: t", "a: [", "", "globs: src/**", "title: see @P", "paths: 5", "paths:", 'paths: ""'),
    *('paths: "**"', "paths: src/**", "paths:\n  - '*.py'", "paths: []", 'paths: "**/*"'),
    *("paths: **/*.ts", "paths: src/*.{a,b}", 'paths: ["**", "src/**"]', "paths:\n  - **/*.ts"),
]
EXCLUDES = [
    *("**/{r,s}.md", "**/deep/**", "**/app/CLAUDE.md", "**/a.md", "r.md", "**/CLAUDE*.md"),
    *("@ROOT@/project/CLAUDE.md", "@ROOT@/project/app", "**/[rs].md", "**/?.md", "**/rules/*"),
    *("**/.claude/**", "**/AGENTS.md", "**/claude.md", "**/rules/", "*.md", "~/.claude/CLAUDE.md"),
]
WORDS = [
    *("ship", "Review", "a", "the tests", "é", "中文", "😀", "<x>", "&", "it's", "1.5", "(b)"),
    *("a  b", "e\u0301", "👍🏽", "⚠️", "👩‍💻", "한글", "→", "ไทย", "`c`", "हिंदी", "🇩🇪"),
]
DESCRIPTIONS = [
    *["{}"] * 4,
    *('"{}"', "|\n  {}\n  More.", ">-\n  {}\n  More.", "Use when: {}", "{} # why", "{}\n  More."),
    *('"{}\\nMore\\t."', '" {} "', ">\n  {}\n\n  More.", "|+\n  {}\n", "\n  {}", "{}\\n<example>"),
]
SKILL_NAMES = ["{}", "{}", "{}", "{}-a", "{}_b", "{}C", "É{}", "Z{}", "{}.1", ".{}", "9{}", "{}+"]
SKILL_KEYS = [
    *("paths: src/**", 'paths: "**"', "paths: []", "user-invocable: false", "name: A b", "name: 7"),
    *(f"disable-model-invocation: {each}" for each in ("true", '"true"', "false", "yes", "True")),
    *("argument-hint: [a] [b]", "allowed-tools: Bash(git:*)", "context: fork", "when-to-use: x"),
    *("metadata:\n  a: b", "a: b: c\nd: |\n  e", "name: s0", "name: other", "name: init"),
]
SKILL_PLACES = [
    *["skills/{}/SKILL.md"] * 8,
    *("commands/{}.md", "commands/{}.md", "commands/sub/{}.md", "commands/{}/SKILL.md"),
    *("skills/{}/skill.md", "skills/{}.md", "skills/group/{}/SKILL.md", "commands/{}.txt"),
]
AGENT_KEYS = [
    *("", "", "tools: Read, Bash", "tools: [Read]\nmemory: user", "disallowedTools: Edit"),
    *('tools: "*"', "tools: []", "tools:", "tools: Read, Edit\ndisallowedTools: Edit"),
    *("tools:\n  - Bash(git *)\n  - mcp__a__b", "tools: Read, Read", "model: opus"),
]


def random_start(seed):
    """Return a case's `files` and `links`, the folder `cwd` in which it starts, and its `model`."""
    chance = random.Random(seed)
    files = _instructions(chance) | _skills(chance) | _agents(chance)
    model = chance.choice(MODELS)
    if chance.random() < 0.6:
        files[MEMORY] = _memory(chance)
    own, shared = {"autoMemoryDirectory": "~/memory", "model": model}, {}
    states = ("on", "off", "name-only", "user-invocable-only")
    for key, values in {
        "claudeMdExcludes": [chance.sample(EXCLUDES, 2)],
        "skillListingMaxDescChars": [1, 60, 300, 2000],
        "skillListingBudgetFraction": [0.0001, 0.002, 0.003, 0.02, 1],
        "skillOverrides": [{each: chance.choice(states) for each in ("s1", "s2", "dataviz")}],
        "disableBundledSkills": [True],
        "disableWorkflows": [True],
        "autoMemoryEnabled": [False, True],
        "permissions": [{"deny": ["Agent(own1)", "Bash"]}, {"deny": ["Skill(s1)", "Task(own0)"]}],
        "env": [
            {"SLASH_COMMAND_TOOL_CHAR_BUDGET": str(chance.randrange(6000, 12000))},
            {"SLASH_COMMAND_TOOL_CHAR_BUDGET": chance.choice(["9k", "9,000", "0", "all", "500"])},
            {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"},
            {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"},
        ],
    }.items():
        if chance.random() < 0.25:
            chance.choice([own, shared])[key] = chance.choice(values)
    files["home/.claude/settings.json"] = json.dumps(own)
    files["project/.claude/settings.json"] = json.dumps(shared)
    links = {name: chance.choice(each) for name, each in LINKS.items() if chance.random() < 0.15}
    case = {"files": files, "links": links, "model": model}
    case["cwd"] = chance.choice(["project"] * 4 + ["project/app", "project/app/deep"])
    folder = chance.choice(PROJECT_FOLDERS)
    case = json.loads(json.dumps(case).replace("project", folder))
    if folder == "home/code":
        case["files"] |= {"home/code/.git/HEAD": "ref: refs/heads/main\n"}
    if folder == "project" and case["cwd"] != "project" and chance.random() < 0.5:
        case["files"] |= WORKTREE
    return case


def lay_out(case, sandbox):
    sandbox.write({name: text for name, text in case["files"].items() if name not in case["links"]})
    for name, target in case["links"].items():
        (sandbox.root / name).parent.mkdir(parents=True, exist_ok=True)
        (sandbox.root / name).symlink_to(target)


def _instructions(chance):
    names = [*chance.sample(INSTRUCTION_FILES, chance.randint(2, 10)), *IMPORTED_FILES]
    return {name: _markdown(chance, name) for name in names}


def _markdown(chance, name):
    def path(_):
        target = chance.choice(IMPORTED_FILES).replace(" ", "\\ ")
        if target.startswith("home/"):
            return "@~/outside.md"
        if chance.random() < 0.2 or name.startswith("etc/"):
            return f"@@ROOT@/{target}"
        if not name.startswith("project/"):
            return "@" + "../" * name.count("/") + target
        up = "../" * (name.count("/") - 1) or chance.choice(["", "./"])
        return "@" + up + target.removeprefix("project/")

    blocks = chance.choices(BLOCKS, k=chance.randint(1, 4))
    text = re.sub("L", lambda _: chance.choice(INLINE), "\n\n".join(blocks)) + "\n"
    if chance.random() < 0.3:
        text = f"---\n{chance.choice(FRONTMATTER)}\n---\n{text}"
    return _as_saved(chance, chance.choice([*[re.sub("@P", path, text)] * 20, "", " \n"]))


def _as_saved(chance, text):
    text = text.replace("\n", "\r\n") if chance.random() < 0.15 else text
    return f"\ufeff{text}" if chance.random() < 0.05 else text


def _memory(chance):
    lines, width = chance.choice([(5, 40), (199, 20), (201, 20), (260, 60), (126, 198), (1, 26000)])
    letter = chance.choice("wé😀")
    text = "".join(f"{letter * (width + chance.randint(-2, 2))}\n" for _ in range(lines))
    return _as_saved(chance, chance.choice(["", "\n", "---\na: b\n---\n", "<!-- a -->\n"]) + text)


def _description(chance, key="description"):
    text = "Does " + " ".join(chance.choices(WORDS, k=chance.choice([2, 8, 60, 120, 450])))
    value = chance.choice(DESCRIPTIONS).format(text)
    return f"{key}: {chance.choice([*[value] * 30, '', '12', 'true', '[a, b]', '1.50'])}\n"


def _skills(chance):
    files = {"project/kept/SKILL.md": f"---\n{_description(chance)}---\n"}
    for number in range(chance.choice([0, 3, 8, 25, 70])):
        keys = _description(chance) if chance.random() < 0.9 else "license: MIT\n"
        if chance.random() < 0.2:
            keys += _description(chance, "when_to_use")
        if chance.random() < 0.4:
            keys += chance.choice([*SKILL_KEYS, f"name: s{number}", f"name: s{number}-x"]) + "\n"
        body = chance.choice(["# Title\nText.", "word " * 30, "", "\n#\n<!-- a -->", "😀" * 60])
        home = chance.choice([*["project"] * 6, "home", "project/app", "etc/claude-code"])
        stem = chance.choice([*[f"s{number}"] * 20, "s0", "s0", "s0", "dataviz"])
        place = chance.choice(SKILL_PLACES).format(chance.choice(SKILL_NAMES).format(stem))
        text = f"---\n{keys}---\n{body}" if chance.random() < 0.95 else body
        files[f"{home}/.claude/{place}"] = _as_saved(chance, text)
    return files


def _agents(chance):
    files = {}
    for number in range(chance.randint(0, 6)):
        name = chance.choice([*["own{}"] * 5, "own:{}", "-own{}", "own É{}", '"own{}"'])
        keys = f"name: {name.format(number)}\n{chance.choice(AGENT_KEYS)}\n"
        keys += _description(chance) if chance.random() < 0.9 else ""
        homes = chance.sample(["project", "home", "project/app", "etc/claude-code"], 2)
        for home in homes[: chance.randint(1, 2)]:
            text = f"---\n{keys.replace('Does', home)}---\nPrompt.\n"
            file = chance.choice([*["a{}.md"] * 4, "team/a{}.md", ".a{}.md", "a{}.MD"])
            files[f"{home}/.claude/agents/{file.format(number)}"] = _as_saved(chance, text)
    return files


def our_start(sandbox, monkeypatch, cwd="project", agent=None):
    sandbox.enter(monkeypatch, cwd, {"BUDGETLINT_SYSTEM_ROOT": "@ROOT@"})
    selection = Selection(sandbox.folder(cwd), agent, "claude-code")
    return handshake_of(open_budget(selection, Workspace()))


def own_skills(lines):
    """Leave out the lines with a built-in skill's name, which may be Claude Code's own text."""
    return [line for line in lines if re.split(":? ", line)[1] not in BUILT_IN_SKILLS]


def texts_of(handshake, sandbox):
    """Return the loaded files by real path, and both listings' lines, as the model gets them."""
    files, skills, agents = {}, [], []
    for text in handshake.texts:
        if text.role == "skill listing":
            skills.append(text.text.removesuffix("\n"))
        elif text.role == "agent description":
            agents.append(text.text.removesuffix("\n"))
        elif text.role not in ("prompt", "preloaded skill"):
            files[str(text.path.resolve().relative_to(sandbox.root))] = sandbox.portable(text.text)
    return {"files": files, "skills": own_skills(skills), "agents": sorted(agents)}


def summary(texts):
    """Return a short form to record: the size of each file, and a checksum of each listing."""
    listings = {key: "\n".join(texts[key]).encode() for key in ("skills", "agents")}
    return {
        "files": {name: len(text.encode()) for name, text in sorted(texts["files"].items())},
        **{key: [len(texts[key]), len(data), zlib.crc32(data)] for key, data in listings.items()},
    }
