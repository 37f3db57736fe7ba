"""The installed command: its text, its page and its refusals."""

import json
import os
import re
import subprocess
from html.parser import HTMLParser

import pytest

from tests.enforce.replay.replaying import log
from tests.enforce.replay.sessions import Session
from tests.support import ROOT, run, write

EXAMPLE = ROOT / "examples/transcripts"
MARKUP = '</title><script src="x">[bold]\x1b[2J`'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_transcript_text_stays_text_in_the_terminal_and_on_the_page(project):
    session = Session()
    session.call(MARKUP, log(3000, line1500=f"ERROR: {MARKUP}"), {"command": MARKUP})
    session.say()
    session.save(project / "s.jsonl")
    result = run("budget", "replay", ".", "--max", "2KB", "--html", "out.html")
    page = Page(project / "out.html")
    spelt = MARKUP.replace("\x1b", "\\x1b")
    for text in (result.stdout, page.text):
        assert f"ERROR: {spelt}" in text
        assert "\x1b" not in text
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img"}
    assert not page.attributes & {"src", "href"}


def test_a_shapers_warning_is_given_once_with_its_place(project):
    session = Session()
    for tool in ("Bash", "Bash", "Read"):
        session.call(tool, log(300))
    session.save(project / "s.jsonl")
    [warning] = run("budget", "replay", ".", "--set", "max_output_bytes=1KB").stderr.splitlines()
    assert warning.startswith("warning: the byte cap cuts off the marker")
    assert warning.endswith("(first at s.jsonl:2)")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.jsonl"], "absent.jsonl: No such file"),
        (["."], "found no session in ."),
        ([], "Add --all-projects"),
        ([EXAMPLE, "--all-projects"], "either a PATH or --all-projects"),
        ([EXAMPLE, "--since", "yesterday"], "neither a date"),
        ([EXAMPLE / "stock.jsonl", "--since", "2999-01-01"], "no request since"),
        ([ROOT / "README.md"], "has an unknown format"),
        (["--html", "session.jsonl", EXAMPLE], "would write over session.jsonl"),
        ([EXAMPLE, "--html", "absent/out.html"], "cannot write"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(project, arguments, message):
    result = run("budget", "replay", *arguments)
    assert (result.returncode, result.stdout, list(project.iterdir())) == (2, "", [])
    assert message in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_long_work_shows_progress_on_a_terminal(project):
    write(project, {"s.jsonl": b'{"type":"progress","data":"%s"}\n' % (b"x" * 2**20) * 33})
    ours, theirs = os.openpty()
    command, terminal = ["budget", "replay", "s.jsonl"], os.environ | {"TERM": "xterm"}
    stdout = subprocess.check_output(command, stderr=theirs, env=terminal)
    assert b"Replaying" in os.read(ours, 4096)
    assert b"Replaying" not in stdout
    os.close(ours)
    os.close(theirs)


def test_what_was_skipped_is_said(project):
    write(project, {"s.jsonl": '{"type": "mode"}\n{"type": "new"}\nnot JSON\n{\n'})
    result = run("budget", "replay", "s.jsonl", "--suggest", "--html", "out.html")
    assert result.returncode == 0
    assert "skipped 2 corrupt lines\nnote: skipped 1 record of unknown type" in result.stderr
    assert "0 input tokens in 0 requests" in Page(project / "out.html").text


def test_a_long_name_keeps_the_tools_own_part(project):
    session = Session()
    session.call("mcp__plugin_chrome-devtools-mcp_chrome-devtools__performance_analyze_insight", "")
    text = run("budget", "replay", session.save(project / "s.jsonl")).stdout
    assert "mcp__plugin…" in text
    assert "__performance_analyze_insight" in text


def test_no_report_holds_a_secret_and_the_page_is_private(project):
    secrets = ["sk-ant-api03-MADEUPMADEUPMADEUP", "s3cr3tpw", "hunter2hunter2", "pathpass99"]
    padding = "x" * 120  # so that shortening would cut the password off from its `@`
    command = (
        f'curl -H "Authorization: Bearer {secrets[0]}" {padding} https://a:{secrets[1]}@b.example'
    )
    session = Session()
    session.call("Bash", log(500, line250=f"error: api_key={secrets[2]} "), {"command": command})
    session.call("Read", "text", {"file_path": f"ftp://me:{secrets[3]}@b.example/a"})
    session.say()
    session.save(project / "s.jsonl")
    write(project, {"out.html": "an earlier page"})
    (project / "out.html").chmod(0o644)
    reports = [
        run("budget", "replay", "s.jsonl", "--max", "2KB", *form).stdout
        for form in (["--json"], ["--markdown"], ["--html", "out.html"])
    ]
    for report in (*reports, (project / "out.html").read_text("utf-8")):
        assert "error: api_key=" in report
        assert "curl -H" in report
        assert not [secret for secret in secrets if secret[:6] in report]
    assert os.name == "nt" or (project / "out.html").stat().st_mode & 0o777 == 0o600


def test_the_terminal_and_the_page_have_the_same_sections_and_lead_with_the_answer(project):
    result = run("budget", "replay", EXAMPLE, "--suggest", "--html", "out.html")
    titles = re.findall("<h[12]>(.*?)</h", (project / "out.html").read_text("utf-8"))
    assert titles[:2] == ["Where the input went", "What to change"]
    assert [line for line in result.stdout.splitlines() if line in titles] == titles


@pytest.mark.skipif(os.name == "nt", reason="needs /dev/stdin")
def test_a_transcript_can_be_piped_in(project):
    session = Session()
    session.call("Bash", "12345")
    piped = run(
        "budget", "replay", "/dev/stdin", "--json", input=b"".join(session.lines()).decode()
    )
    assert json.loads(piped.stdout)["bytes_before"] == 5


def test_an_argument_that_is_named_like_a_secret_is_never_quoted(project):
    session = Session()
    session.call("mcp__db__connect", "ok", {"password": "hunter2", "host": "db.example"})
    report = run("budget", "replay", session.save(project / "s.jsonl"), "--json").stdout
    assert json.loads(report)["largest"][0]["subject"] == "db.example"


def test_the_report_fits_eighty_columns_and_keeps_the_end_of_a_path(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    session = Session()
    session.call("Read", log(3000), {"file_path": f"{project.anchor}{'folder/' * 20}orders.py"})
    path = session.save(project / "0a7a5869-8ef3-45f9-a914-9d9a2634effa.jsonl")
    lines = run("budget", "replay", EXAMPLE, path).stdout.splitlines()
    assert [line for line in lines if len(line) > 80] == []
    assert re.fullmatch(r"Read .*orders\.py +146.5 KB +0a7a5869…:2", lines[-5])


def test_hidden_files_in_a_folder_are_passed_over(project):
    write(project, {"._s.jsonl": b"\0\5\26\7", "s.jsonl": '{"type": "mode"}\n'})
    assert run("budget", "replay", ".").stderr == ""


def test_the_page_is_written_although_nobody_reads_the_report(project):
    unread, pipe = os.pipe()
    os.close(unread)
    command, unbuffered = ["budget", "replay", EXAMPLE, "--html=p.html"], {"PYTHONUNBUFFERED": "1"}
    subprocess.run(command, stdout=pipe, env=os.environ | unbuffered, check=False)
    os.close(pipe)
    assert "Where the input went" in Page(project / "p.html").text
