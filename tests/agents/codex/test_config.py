"""Layers, trust, faults and edits, beside what Codex does with the same files."""

import json
import re
from random import Random

import pytest

from budgetlint.runtimes.codex.budget import uses_script
from tests.agents.codex import driver
from tests.agents.samples import expand, fingerprint, sample_of_size, seeds
from tests.runtimes.codex import answers
from tests.runtimes.codex.answers import PROBE, PROJECT, USER, budget_of, trust

VALUES = {
    "model": [
        '"gpt-5.5"',
        '"gpt-6.1-sol"',
        '"o3"',
        '"a/gpt-daybreak-red-latest"',
        '"a/b/gpt-6-sol"',
    ],
    "tool_output_token_limit": ["0", "77", "0x200", "1_500", "+4000", "25000"],
    "project_doc_max_bytes": ["0", "3", "41", "90", "65536"],
    "project_doc_fallback_filenames": [
        "[]",
        '["a/TEAM.md", " TEAM.md"]',
        "['CLAUDE.md', 'TEAM.md']",
    ],
    "project_root_markers": ["[]", '[".hg"]', '[".hg", ".git"]'],
    "model_context_window": ["100000", "300000", "1000000"],
    "model_auto_compact_token_limit": ["90000", "900000"],
    "model_auto_compact_token_limit_scope": ['"total"', '"body_after_prefix"'],
    "skills.max_context_tokens": ["500", "20000"],
    "agents.max_threads": ["2"],
    "tui": ["{\n  animations = false,\n}"],
    "agents.max_concurrent_threads_per_session": ["5"],
}
BAD_VALUES = ['"5"', "5.0", "-1", "true", "[1]", "9223372036854775808", "", "{}", "1979-05-27"]
FOLDERS = ["project", "project/a", "project/a/b"]


def random_config(random):
    names = random.sample(list(VALUES), random.randint(0, 4))
    values = (
        BAD_VALUES if random.random() < 0.03 and name != "tui" else VALUES[name] for name in names
    )
    return "".join(f"{n} = {random.choice(v)}\n" for n, v in zip(names, values, strict=True))


def random_case(random):
    home = random.choice(["home/.codex", "home/.codex", "elsewhere"])
    levels = ["trusted"] * 4 + ["untrusted"]
    entries = [
        folder for folder in ("project/a", "project/a/b", "project/", ".") if random.random() < 0.2
    ]
    entries += ["project"] * (random.random() < 0.7)
    user = random_config(random) + "".join(trust(each, random.choice(levels)) for each in entries)
    files = {f"{home}/config.toml": user, f"{home}/work.config.toml": random_config(random)}
    for folder in FOLDERS:
        if random.random() < 0.6:
            files[f"{folder}/.codex/config.toml"] = random_config(random)
    for name, text in files.items():
        files[name] = random.choice([text, text, "\ufeff" + text, text.replace("\n", "\r\n")])
    for folder in (home, *FOLDERS):
        for name in ("AGENTS.override.md", "AGENTS.md", "AGENTS.md", "TEAM.md", "CLAUDE.md"):
            if random.random() < 0.3:
                sample = sample_of_size(random, random.choice([0, 1, 20, 40, 60]))
                files[f"{folder}/{name}"] = expand(sample).decode()
    for marker in ("project/a/.hg", "project/a/.git/HEAD", "project/a/b/.git/other"):
        if random.random() < 0.15:
            files[marker] = "ref: refs/heads/main\n"
    return {
        "files": files,
        "cwd": random.choice(FOLDERS),
        "env": {"CODEX_HOME": "@ROOT@/elsewhere"} if home == "elsewhere" else {},
        "profile": random.choice([None, None, None, "work", "missing"]),
    }


def real_session(sandbox, case, code_mode):
    flags = ["--profile", case["profile"]] if case.get("profile") else []
    turn = [driver.tool_call(sandbox, PROBE, code_mode)]
    mock, _ = driver.converse(sandbox, [turn], flags, case.get("cwd", "project"), case.get("env"))
    if not mock.requests:
        return {"starts": False}
    assert driver.offers_only_scripts(mock.requests[0]) == code_mode
    texts = (
        part.get("text", "")
        for item in mock.requests[0]["input"]
        for part in item.get("content", ())
    )
    text = next((text for text in texts if text.startswith("# AGENTS.md instructions")), "")
    heading, _, body = text.removesuffix("\n</INSTRUCTIONS>").partition("\n\n<INSTRUCTIONS>\n")
    own, _, project = (
        body.rpartition("\n\n--- project-doc ---\n\n") if " for " in heading else (body, "", "")
    )
    (rollout,) = sandbox.root.glob("**/rollout-*.jsonl")
    return {
        "starts": True,
        "output": fingerprint(driver.text_of(*mock.outputs())),
        "usable_window": int(re.findall(r'"model_context_window":(\d+)', rollout.read_text())[-1]),
        "user_instruction_bytes": len(own.encode()),
        "project_instructions": fingerprint(project),
    }


def real_values(sandbox, case):
    answer = driver.read_config(sandbox, case.get("cwd", "project"), case.get("env"))
    values = {}
    for name in VALUES.keys() - {"project_root_markers", "tui", "agents.max_threads"}:
        value = answer["config"]
        for key in name.split("."):
            value = (value or {}).get(key)
        values[name] = value
    defaults = {"project_doc_max_bytes": 32768, "project_doc_fallback_filenames": []}
    return {n: v for n, v in sorted(values.items()) if v not in (None, defaults.get(n))}


@pytest.mark.parametrize("seed", seeds(24))
def test_random_layers(seed, sandbox, monkeypatch, record):
    case = {"id": f"seed-{seed}", **random_case(Random(seed))}
    budget = budget_of(case, sandbox, monkeypatch)
    case["session"] = real_session(sandbox, case, uses_script(budget, "Bash"))
    assert answers.session(budget) == case["session"], case
    if case["session"]["starts"] and not case["profile"]:  # `config/read` takes no profile
        case["values"] = real_values(sandbox, case)
        assert answers.written_values(budget) == case["values"], case
    record("codex-layers", case)


SERVER = '[mcp_servers.s]\ncommand = "true"\nenabled = false\n'
TABLES = [
    *("features", "agents", "mcp_servers", "projects", "profiles", "plugins", "model_providers"),
    *("mcp_servers.s.env", "mcp_servers.s.tools", "mcp_servers.s.tools.t", "features.code_mode"),
    *("shell_environment_policy", "shell_environment_policy.set", "notice.model_migrations"),
    *('projects."/a"', "profiles.a", "skills", "history", "tools", "sandbox_workspace_write"),
    *("tui", "tui.model_availability_nux", "desktop", "hooks", 'plugins."a@b"', "apps.a", "own"),
]
FAULTS = [
    *(f"{SERVER}[{table}]\ntool_output_token_limit = 5\n" for table in TABLES),
    f"{SERVER}output_token_limit = 5\n",
    f"{SERVER}tools.output_token_limit = 5\n",
    f"{SERVER}tools.t.output_token_limit = 0\n",
    f"{SERVER}tools.t.output_token_limt = 5\n",
    f"{SERVER}tool_input_schema_max_bytes = 0\n",
    f'{SERVER}env.model_auto_compact_token_limit_scope = "total"\n',
    '[[skills.config]]\npath = "/a"\nenabled = true\nproject_doc_max_bytes = 5\n',
    "mcp_servers.other.tools.t.output_token_limit = 5\n",
    "tool_output_token_limt = 5\n",
    "model_max_output_tokens = 5\n",
    "max_threads = 5\n",
    "skills.max_context_token = 5\n",
    "skills.max_context_tokens = 0\n",
    "agents.max_threads = 0\n",
    "agents.max_thread = 2\n",
    "model_post_turn_compact_threshold_percent = 101\n",
    'model_auto_compact_token_limit_scope = "Total"\n',
    'model_catalog_json = "missing.json"\n',
    'profile = "a"\n',
    'model = ""\n',
    'projects."/a".trust_level = "yes"\n',
    "model_context_window = 1\nmodel_context_window = 2\n",
    "tui = { animations\n= false }\ntool_output_token_limt = 5\n",
    "tui = { animations =\nfalse }\ntool_output_token_limt = 5\n",
    "tui = { animations # why\n = # so\n false }\ntool_output_token_limt = 5\n",
    "tui = { notifications = [{ a\n= 1 }] }\ntool_output_token_limit\n= 5\n",
    "tool_output_token_limit =\n5\n",
]


@pytest.mark.parametrize("number", range(len(FAULTS)))
def test_what_becomes_of_a_fault(number, sandbox, monkeypatch, record):
    case = {"id": f"fault-{number}", "files": {USER: FAULTS[number]}}
    budget = budget_of(case, sandbox, monkeypatch)
    _, process = driver.converse(sandbox)
    warns = "Codex is ignoring" in process.stderr
    case["verdict"] = "refuses" if process.returncode else "warns" if warns else "silent"
    assert answers.verdict(budget) == case["verdict"], (FAULTS[number], process.stderr)
    record("codex-faults", case)


def test_codex_reads_what_we_set(sandbox, monkeypatch):
    text = f"# ours\n[agents]\nmax_threads = 2  # few\n\n{SERVER}\n[features]\napps = false\n"
    case = {"files": {USER: trust(), PROJECT: text}}
    budget = budget_of(case, sandbox, monkeypatch)
    wanted = {
        "agents.max_concurrent_threads_per_session": 4,
        "project_doc_fallback_filenames": ["TEAM.md"],
        "skills.max_context_tokens": 900,
        "tool_output_token_limit": 123,
    }
    for name, value in wanted.items():
        budget.set(name, json.dumps(value))
    budget.set("mcp_servers.s.tools.a.b.output_token_limit", "7")
    assert wanted.items() <= real_values(sandbox, case).items()
    server = driver.read_config(sandbox)["config"]["mcp_servers"]["s"]
    assert server["tools"]["a.b"]["output_token_limit"] == 7
    for name in wanted:
        budget.reset(name)
    assert real_values(sandbox, case).keys().isdisjoint(wanted)
