"""Drives code-server, which is VS Code's own workbench, in Chromium on the loopback address."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack

import pytest

from tests.editors.driving import (
    AGENT,
    EDITORS,
    OTHER_KINDS,
    PATIENCE_SECONDS,
    TOOLS,
    wait_for_file,
    wait_until,
)
from tests.support import ROOT, agent, run, write

pytestmark = pytest.mark.external

SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "extensions.ignoreRecommendations": True,
    "workbench.enableExperiments": False,
    "workbench.settings.enableNaturalLanguageSearch": False,
    "json.schemaDownload.enable": False,
    "npm.fetchOnlinePackageInfo": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "security.workspace.trust.startupPrompt": "never",
    "files.autoSave": "off",
    "editor.wordBasedSuggestions": "off",
}
LOOKS = {"editor.hover.above": False, "editor.minimap.enabled": False}
CONFIG = ".abbyfile/reviewer/config.yaml"
REVIEWER = """---
name: reviewer
description: Reviews a change and says what would break
abbyfile:
  tools: [Read, Grep, Bash]
  context_budget:
    max_output_lines: 500
    tail_line: 40
    on_overflow: head-tail
    per_tool:
      run_command:
        head_lines: 20
        tail_lines: 80
---

Read the change and run its tests.
"""
SERVER_FLAGS = [
    "--bind-addr=127.0.0.1:0",
    "--auth=none",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
]
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Workbench:
    def __init__(self, page):
        self.page = page
        self.keys = page.keyboard

    def wait_for(self, selector, text="", retry=None):
        found = self.page.locator(selector, has_text=text).first
        wait_until(
            found.is_visible,
            lambda: f"no {selector} with {text!r} in:\n{self.page.inner_text('body')}",
            retry,
        )
        return found

    def act(self, key, selector, text=""):
        """Press a key until it has its effect: the server may not have answered yet."""

        def again():
            self.keys.press("Escape")
            self.keys.press(key)

        self.keys.press(key)
        return self.wait_for(selector, text, again)

    def pick(self, typed, label):
        """Choose an entry of the quick input."""

        def ask():
            self.keys.press("Escape")
            self.keys.press("F1")
            self.page.locator(".quick-input-box input").fill(typed)

        ask()
        self.wait_for(".quick-input-list .monaco-list-row", label, ask).click()

    def open(self, name):
        self.pick(name, os.path.basename(name))
        self.wait_for(f".monaco-editor.focused[data-uri$='{name}']")

    def go_to(self, line, column):
        self.pick(f":{line}:{column}", f"line {line}")
        self.wait_for(".statusbar-item", f"Ln {line}, Col {column}")

    def complete(self, label):
        self.act("Control+Space", ".suggest-widget.visible .monaco-list-row.focused", label)
        self.keys.press("Enter")

    def preview(self, log, tool):
        self.pick(">budgetlint: Preview", "Preview a Log")
        self.wait_for(".quick-input-title", "Choose a log")
        self.wait_for(".quick-input-list .monaco-list-row", log).click()
        self.wait_for(".quick-input-list .monaco-list-row", tool).click()
        self.wait_for(f".monaco-editor.focused[data-uri^='budgetlint-preview:/{log}']")

    def save(self):
        self.keys.press("Control+s")


@pytest.fixture
def launch(project, home):
    from playwright.sync_api import sync_playwright

    def launch(trusted=True, settings=None, machine_settings=None, folder=project):
        data = home / "code-server"
        write(data, {"User/settings.json": json.dumps(SETTINGS | (settings or {}))})
        # A remote window reads a machine's settings, such as a program's path, from this file.
        write(data, {"Machine/settings.json": json.dumps(machine_settings or {})})
        # Its own Node.js must come first, and an empty gallery keeps it off the network.
        path = f"{TOOLS / 'vscode/bin'}{os.pathsep}{os.environ['PATH']}"
        options = {
            "env": os.environ | {"PATH": path, "EXTENSIONS_GALLERY": "{}", "SHELL": "/bin/sh"}
        }
        write(home, {".profile": f"export PATH={shlex.quote(path)}\n"})  # it asks a login shell
        command = [TOOLS / "vscode/bin/code-server", f"--user-data-dir={data}"]
        vsix = EDITORS / "vscode/budgetlint.vsix"
        subprocess.run([*command, f"--install-extension={vsix}"], check=True, **options)

        sockets = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        command += [*SERVER_FLAGS, f"--session-socket={sockets}/session"]
        command += ["--disable-workspace-trust"] if trusted else []
        log = home / "code-server.log"
        with log.open("wb") as output:
            server = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True, **options
            )
        stack.callback(server.wait)
        stack.callback(os.killpg, server.pid, signal.SIGKILL)
        address = re.compile(r"http://127\.0\.0\.1:\d+/")
        wait_until(lambda: address.search(log.read_text()), log.read_text)

        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        stack.callback(browser.close)
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(f"{address.search(log.read_text())[0]}?folder={folder}")
        workbench = Workbench(page)
        workbench.wait_for(".explorer-folders-view .monaco-list-row")
        return workbench

    with ExitStack() as stack:
        yield launch


def test_a_working_day(launch, files):
    write(files, {"build.log": "".join(f"step {n}\n" for n in range(5000)), "reviewer.md": ""})
    write(files, {"two.md": agent("context_budget:\n  head_line: 5\n  tail_line: 5\n")})
    code = launch()
    code.open(AGENT)
    code.wait_for(".squiggly-error")
    code.go_to(8, 5)
    code.act("Control+.", ".action-widget .monaco-list-row.focused", "head_lines")
    code.keys.press("Enter")
    code.wait_for(".view-line", re.compile(r"head_lines:\s50"))

    code.keys.press("End")
    code.keys.type("\non_o")
    code.complete("on_overflow")
    code.keys.type("sp")
    code.complete("spill")
    code.save()
    wait_for_file(files / AGENT, "  head_lines: 50\n  on_overflow: spill\n")

    code.keys.type("\nmax_output_lines: 200\nmax_output_bytes: ", delay=100)  # as a person does
    code.act("Control+Space", ".suggest-widget.visible .monaco-list-row.focused", "262144")
    code.keys.type("2621")
    code.wait_for(".suggest-widget.visible", "No suggestions")
    code.keys.press("Enter")
    code.save()
    wait_for_file(files / AGENT, "  max_output_lines: 200\n  max_output_bytes: 2621\n")

    code.preview("build.log", "run_command")
    code.wait_for(".view-line", re.compile(r"nothing\swas\ssaved"))
    code.act("Control+End", ".view-line", re.compile(r"Full\soutput\ssaved"))
    code.wait_for(".tab", "build.log with focus")
    code.preview("AGENTS.md", "run_command")  # from the preview, under the same agent
    code.open(".claude/settings.json")
    code.preview("build.log", "bash")
    code.wait_for(".view-line", "<persisted-output>")
    code.pick(">View: Close All Editors", "Close All Editors")

    code.open("reviewer.md")
    code.complete("agent")
    code.wait_for(".view-line", "context_budget:")
    code.save()
    wait_for_file(files / "reviewer.md", "name: reviewer\n")
    assert run("budgetlint", "--strict", "--kind", "agent", "reviewer.md").returncode == 0

    code.open("two.md")
    code.go_to(8, 5)
    code.act("Control+.", ".action-widget .monaco-list-row", "Fix all")
    code.keys.press("Escape")

    for name, (_, quoted) in OTHER_KINDS.items():
        code.open(name)
        code.act("Alt+F8", ".monaco-editor.focused .marker-widget", quoted)  # Go to Next Problem


def test_shows_a_hint_and_a_hover(launch, project, home):
    """With SCREENSHOTS set to a folder, this takes the manual's picture."""
    manifest = (
        'version: "1"\nagents:\n  reviewer: {path: .claude/agents/reviewer.md, version: "1"}\n'
    )
    write(project, {"shop/.claude/agents/reviewer.md": REVIEWER, "shop/Abbyfile": manifest})
    write(home, {CONFIG: "context_budget:\n  max_output_lines: 900\n"})
    code = launch(folder=project / "shop", settings=LOOKS)
    code.open(".claude/agents/reviewer.md")
    code.wait_for(".squiggly-error")
    code.wait_for(".view-line", re.compile(r"500.*→\s900\s\(override\)"))
    code.go_to(11, 9)
    code.pick(">Show or Focus Hover", "Show or Focus Hover")
    code.wait_for(".monaco-hover", "more lines kept")
    if folder := os.environ.get("SCREENSHOTS"):
        code.page.screenshot(path=ROOT / folder / "editors.png")

    code.open(str(home / CONFIG))
    code.open(".claude/agents/reviewer.md")
    write(home, {CONFIG: "context_budget:\n  max_output_lines: 700\n  head_lines: 7\n"})
    code.wait_for(".view-line", re.compile(r"500.*→\s700\s\(override\)"))
    code.wait_for(".view-line", re.compile(r"context_budget:.*head_lines\s→\s7\s"))


def test_completes_a_sub_agent_and_settings_and_previews_the_active_log(launch, project):
    auditor, settings = ".claude/agents/auditor.md", ".claude/settings.json"
    log = "".join(f"step {n}\n" for n in range(9000))
    write(project, {auditor: "---\nname: auditor\ndescription: Audits\n---\n", "build.log": log})
    write(project, {settings: '{\n  "model": "opus",\n  "env": {}\n}\n'})
    code = launch()
    code.open(auditor)
    code.go_to(3, 20)
    code.keys.type("\ncontext_b")
    code.complete("context_budget")
    code.keys.type("max_output_b")
    code.complete("max_output_bytes")
    code.keys.type("4096")
    code.save()
    wait_for_file(project / auditor, "context_budget:\n  max_output_bytes: 4096\n---")

    code.open(settings)
    code.go_to(2, 19)
    code.keys.type("\nbashOutputMax")
    code.complete("bashOutputMaxChars")
    code.keys.type("5000")
    code.save()
    wait_for_file(project / settings, '"bashOutputMaxChars": 5000,\n  "env"')

    code.pick(">View: Split Editor Right", "Split Editor Right")
    code.open("build.log")
    code.pick(">budgetlint: Preview", "Preview a Log")
    code.wait_for(".quick-input-list .monaco-list-row", "bash").click()
    code.wait_for(".view-line", "<persisted-output>")


def test_shows_the_cost_of_instructions_as_one_types_and_marks_the_cut(launch, project):
    """With SCREENSHOTS set to a folder, this takes the manual's picture."""
    rules = [
        "Run the tests before each commit.",
        "Keep prices in cents, and never in floats.",
        "Write a test for every bug that you fix.",
        "Ask before you change the database's schema.",
        "Never push to the main branch.",
    ]
    files = {
        ".git/HEAD": "",
        "AGENTS.md": "# Rules\n\n" + "".join(f"- {rule}\n" for rule in rules),
        ".codex/config.toml": "project_doc_max_bytes = 160\n",
        "budgetlint.toml": "[policy]\nmax-startup-tokens = 200\n",
    }
    write(project / "shop", files)
    code = launch(folder=project / "shop", settings=LOOKS)
    code.open("AGENTS.md")
    code.wait_for(".codelens-decoration", re.compile(r"40\stokens.*Codex,\s20%"))
    code.act("Alt+F8", ".monaco-editor.focused .marker-widget", "project_doc_max_bytes")
    if folder := os.environ.get("SCREENSHOTS"):
        code.page.screenshot(path=ROOT / folder / "startup-cost.png")
    code.keys.press("Escape")
    code.keys.press("Control+a")
    code.keys.type("Be brief")
    code.wait_for(".codelens-decoration", re.compile(r"About\s2\stokens"))


def test_a_quoted_value_is_no_link_in_a_notification(launch, project):
    write(project, {"a.md": agent('context_budget:\n  on_overflow: "[go](command:x)"\n')})
    code = launch()
    code.open("a.md")
    code.wait_for(".squiggly-error")
    code.pick(">budgetlint: Preview", "Preview a Log")
    notice = code.wait_for(".notification-list-item-message", "would refuse")
    assert "(command:x)" in notice.inner_text()
    assert notice.locator("a").count() == 0


def test_an_untrusted_folder_cannot_choose_the_server(launch, files):
    write(
        files,
        {
            "server": f"#!/bin/sh\ntouch '{files}/ran'\n",
            ".vscode/settings.json": json.dumps({"budgetlint.serverPath": f"{files}/server"}),
        },
    )
    (files / "server").chmod(0o755)
    code = launch(trusted=False)
    code.wait_for(".statusbar-item", "Restricted Mode")
    code.open(AGENT)
    code.wait_for(".squiggly-error")
    assert not (files / "ran").exists()


def test_says_how_to_install_a_missing_server(launch, files):
    code = launch(machine_settings={"budgetlint.serverPath": "nowhere/budgetlint-lsp"})
    code.open(AGENT)
    # The Escape that opens a file can put the message away, so look where it is kept.
    code.pick(">Notifications: Show Notifications", "Show Notifications")
    code.wait_for(".notifications-center .notification-list-item", "pipx install")
