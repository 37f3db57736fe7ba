"""What `--suggest` advises, and when it keeps quiet."""

import json
import re
import shlex

import pytest

from budgetlint.core.output.tokens import CLAUDE_4_6
from tests.enforce.replay.replaying import log, replay_json
from tests.enforce.replay.rollouts import Rollout
from tests.enforce.replay.sessions import Metered
from tests.support import run, write

LINE = "total = price * quantity - discount"


def advice_on(project, fill, sessions=5, **options):
    for number in range(sessions):
        session = Metered(f"s{number}", **options)
        session.wait(24 * 60 * number)
        session.prompt()
        fill(session)
        session.say()
        session.save(project / f"all/{number}.jsonl")
    return advice(project)


def advice(project):
    return {each["field"]: each for each in replay_json(project / "all", "--suggest")["advice"]}


def apply(each):
    for command in each["command"].split(" && "):
        done = run(*shlex.split(command))
        assert done.returncode == 0, done.stderr


def long_work(session, steps=300):
    session.call("Read", LINE)
    for _ in range(steps):
        session.call("Bash", "ok", thinking=2000)
    session.call("Edit", "ok", {"old_string": LINE, "new_string": LINE.upper()})
    session.call("Edit", "ok", {"old_string": LINE.upper(), "new_string": ""})


def test_long_sessions_should_compact_earlier_and_the_risk_is_measured(project):
    [found] = advice_on(project, long_work).values()
    assert (found["field"], found["value"]) == ("autoCompactWindow", 233_000)
    assert 0.2 < found["stress_cost_saved_share"] < found["cost_saved_share"] < 0.7
    assert (found["risk_share"], found["simulated"]) == (0.5, True)
    apply(found)
    assert advice(project) == {}
    said = run("budget", "replay", "all", "--suggest").stderr
    assert "`autoCompactWindow` is 233000 in your settings already" in said
    said = run("budget", "replay", "all", "--set", "autoCompactWindow=333000").stderr
    assert "--set changes no figure for `autoCompactWindow`" in said


def test_a_compaction_pays_for_its_summary_its_new_cache_and_reading_again(project):
    def one_large_step(session):
        session.call("Bash", "ok", thinking=440_000)
        for _ in range(20):
            session.say()

    found = advice_on(project, one_large_step)["autoCompactWindow"]
    fresh = 1.39 * (3700 + 10_100 + 10_600)
    paid = 5 * 1.39 * 3700 + 1.25 * fresh + 0.1 * (10_000 + 3.4 * (10_000 + fresh))
    saved, whole = 20 * 0.1 * (440_000 - fresh), 1.25 * 450_000 + 0.1 * (10_000 + 20 * 450_000)
    assert found["cost_saved_share"] == pytest.approx((saved - paid) / whole, abs=0.001)


@pytest.mark.parametrize(("sessions", "steps"), [(4, 300), (5, 76), (5, 10)])
def test_too_few_sessions_or_too_short_ones_get_no_advice(project, sessions, steps):
    assert advice_on(project, lambda session: long_work(session, steps), sessions) == {}


def test_nothing_worth_changing_is_said(project):
    advice_on(project, lambda session: None)
    assert "Nothing is worth changing" in run("budget", "replay", "all", "--suggest").stdout


@pytest.mark.parametrize(
    ("lifetime", "minutes", "value", "share"),
    [
        (5, 20, "1h", 1 - (2 + 0.5) / (5 * 1.25 + 0.1)),
        (60, 1, "5m", 1 - (1.25 + 0.5) / (2 + 0.5)),
        (5, 1, None, 0),
        (5, 90, None, 0),
        (60, 20, None, 0),
        (60, 4.5, None, 0),
    ],
)
def test_the_cache_should_last_as_long_as_the_pauses(project, lifetime, minutes, value, share):
    def pauses(session):
        session.say()
        for _ in range(4):
            session.wait(minutes)
            session.say()

    found = advice_on(project, pauses, lifetime=lifetime).get("promptCacheTtl")
    if value:
        assert (found["value"], found["cost_saved_share"]) == (value, round(share, 4))
        apply(found)
    assert advice(project) == {}


def test_what_no_session_used_should_not_be_loaded(project):
    words = "Helps with one kind of work. " * 30
    skills = ("called", "typed", "idle", "kit:called", "kit:idle", "spare:idle", "short:typed")

    def loads(session):
        session.attach("skill_listing", content="\n".join(f"- {n}: {words}" for n in skills))
        session.attach("deferred_tools_delta", addedNames=["mcp__db__query", "mcp__my_wiki__find"])
        session.attach(
            "mcp_instructions_delta", addedNames=["db", "my wiki"], addedBlocks=[words] * 2
        )
        tools = [{"name": name, "schema": words} for name in ("Workflow", "ListAgents", "Skill")]
        session.attach("prompt_snapshot", tools=tools)
        for _ in range(5):
            session.say()
        if session.name == "s4":
            session.prompt("<command-name>/typed</command-name>")
            for skill in ("called", "kit:called"):
                session.call("Skill", "ok", {"skill": skill})
            session.call("mcp__db__query", "ok")
            session.call("ListAgents", "ok")

    found = advice_on(project, loads)
    assert {field: each["value"] for field, each in found.items()} == {
        "skillOverrides": {"idle": "name-only"},
        "enabledPlugins": ["spare"],
        "mcpServers": ["my_wiki"],
        "permissions.deny": ["Workflow"],
    }
    assert found["skillOverrides"]["risk_share"] == pytest.approx(1 / 3, abs=0.001)
    pasted = [
        json.loads(found[f]["edit"].partition("\n")[2])
        for f in ("skillOverrides", "permissions.deny")
    ]
    write(project, {".claude/settings.json": json.dumps(pasted[0] | pasted[1])})
    assert set(advice(project)) == {"enabledPlugins", "mcpServers"}


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_projects_instructions_are_priced_for_its_own_sessions(project, is_ours):
    write(project, {"CLAUDE.md": "Always run the tests first.\n" * 400})
    found = advice_on(project, lambda session: None, folder=project if is_ours else "/other")
    assert list(found) == (["CLAUDE.md"] if is_ours else [])
    if is_ours:
        half = found["CLAUDE.md"]["value"]
        assert found["CLAUDE.md"]["cost_saved_share"] == pytest.approx(half / 10_000, abs=0.001)


@pytest.mark.parametrize(("lines", "is_advised"), [(560, True), (100, False)])
def test_a_limit_on_output_is_advised_only_if_it_pays_for_fetching_again(
    project, lines, is_advised
):
    def builds(session):
        session.call("Bash", log(lines), grows=5 * lines)
        for _ in range(20):
            session.call("Bash", "ok")

    found = advice_on(project, builds)
    assert list(found) == (["toolOutputLimits"] if is_advised else [])
    if is_advised:
        apply(found["toolOutputLimits"])
        assert advice(project) == {}


def test_codex_gets_its_own_setting_for_compaction(project):
    for number in range(5):
        rollout = Rollout(f"t{number}")
        for step in range(120):
            rollout.call("shell", "ok")
            usage = next(r for r in reversed(rollout.records) if "usage" in r["payload"])
            size = min(20_000 + 5000 * step, 240_000)
            usage["payload"]["usage"] = {"input_tokens": size, "cached_input_tokens": size - 500}
        rollout.save(project / f"all/{number}.jsonl")
    [found] = advice(project).values()
    assert found["field"] == "model_auto_compact_token_limit"
    apply(found)
    assert advice(project) == {}


@pytest.mark.parametrize(
    "settings",
    [
        {"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "900000"}},
        {"autoCompactEnabled": False, "autoCompactWindow": 233_000},
        {"env": {"DISABLE_AUTO_COMPACT": "1"}},
    ],
)
def test_the_command_also_changes_what_would_keep_it_from_working(project, settings):
    file = project / ".claude/settings.json"
    write(project, {".claude/settings.json": json.dumps(settings)})
    [found] = advice_on(project, long_work).values()
    apply(found)
    after = json.loads(file.read_text("utf-8"))
    variables = after.get("env", {})
    window = variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", after.get("autoCompactWindow"))
    assert int(window) == 233_000
    assert after.get("autoCompactEnabled", True)
    assert variables.get("DISABLE_AUTO_COMPACT", "0") in ("0", "false")
    assert advice(project) == {}


def test_advice_from_all_projects_goes_into_the_users_settings(project, home):
    def builds(session):
        session.call("Bash", log(560), grows=2800)
        for _ in range(20):
            session.call("Bash", "ok")
        session.wait(20)
        session.say()
        session.wait(20)

    advice_on(home / ".claude/projects", builds)
    found = replay_json("--all-projects", "--suggest")["advice"]
    for each in found:
        apply(each)
    saved = json.loads((home / ".claude/settings.json").read_text("utf-8"))
    assert set(saved) == {"promptCacheTtl", "toolOutputLimits", "hooks"}
    assert not (project / ".claude").exists()


def test_the_pauses_of_one_session_are_too_little_evidence(project):
    def pauses(session):
        for _ in range(40 if session.name == "s0" else 0):
            session.say()
            session.wait(20)

    assert advice_on(project, pauses) == {}


def test_a_skill_that_few_sessions_loaded_is_not_called_unused(project):
    def loads(session):
        names = ["old", "new"] if session.name == "s4" else ["old"]
        session.attach("skill_listing", content="\n".join(f"- {n}: {LINE * 20}" for n in names))

    assert advice_on(project, loads)["skillOverrides"]["value"] == {"old": "name-only"}


@pytest.mark.parametrize("has_prompts", [True, False])
def test_gemini_cli_compresses_only_between_prompts(project, has_prompts):
    for number in range(5):
        records = [{"sessionId": f"s{number}", "projectHash": "p"}]
        for step in range(200):
            if has_prompts or not step:
                records.append({"type": "user", "id": f"u{step}", "content": "Go on."})
            tokens = {"input": 10_000 + 2000 * step, "cached": 8000 + 2000 * step}
            answer = {"type": "gemini", "id": f"{number}-{step}", "model": "gemini-3-pro"}
            records.append(answer | {"tokens": tokens})
        write(project, {f"all/{number}.jsonl": "\n".join(map(json.dumps, records))})
    found = advice(project)
    assert list(found) == (["model.compressionThreshold"] if has_prompts else [])
    for each in found.values():
        apply(each)
    assert advice(project) == {}


def test_a_limit_spares_the_results_that_it_would_cut_at_a_loss(project):
    def builds(session):
        for lines in (560, *[100] * 8):
            session.call("Bash", log(lines), grows=5 * lines)
        for _ in range(90):
            session.call("Bash", "ok")

    value = advice_on(project, builds)["toolOutputLimits"]["value"]
    assert value["toolOutputLimits.bash.maxBytes"] == 6144


def test_the_projects_commands_go_by_their_listed_names_from_any_folder(project, home, monkeypatch):
    command = f"---\ndescription: {LINE * 20}\n---\nDo it.\n"
    names = ("ci/typed", "ci/idle")
    write(project, {f".claude/commands/{name}.md": command for name in names})
    write(project, {".git/HEAD": "ref: refs/heads/main\n", "src/a.py": ""})
    for number in range(5):
        session = Metered(f"s{number}", folder=project)
        session.prompt("<command-name>/ci:typed</command-name>")
        session.say()
        folder = re.sub("[^A-Za-z0-9]", "-", str(project))
        session.save(home / f".claude/projects/{folder}/{number}.jsonl")
    monkeypatch.chdir(project / "src")
    [found] = replay_json("--suggest")["advice"]
    assert (found["field"], found["value"]) == ("skillOverrides", {"ci:idle": "name-only"})


def test_instructions_are_priced_in_the_tokens_of_the_sessions_model(project):
    text = "Always run the tests first.\n" * 600
    write(project, {"CLAUDE.md": text})

    def older(session):
        session.model = "claude-opus-4-6"

    found = advice_on(project, older, folder=project)["CLAUDE.md"]
    assert found["value"] == pytest.approx(CLAUDE_4_6.count(text) / 2, abs=2)
