"""The page of `budget replay --html`, laid out by Chromium."""

import shutil
from pathlib import Path

import pytest

from tests.enforce.replay.replaying import log
from tests.enforce.replay.sessions import Session
from tests.support import ROOT, run

pytestmark = pytest.mark.external

EXAMPLE = ROOT / "examples/transcripts"
LONG_NAME = "mcp__plugin_chrome-devtools-mcp_chrome-devtools__performance_analyze_insight"
OUT_OF_VIEW = """() => [...document.querySelectorAll("main *")].filter(element => {
    const box = element.getBoundingClientRect();
    const frame = element.parentElement.closest("figure, .panel, .card") ?? document.body;
    const { left, right } = frame.getBoundingClientRect();
    const scrolls = element instanceof HTMLElement && element.scrollWidth > element.clientWidth + 1;
    return box.width && (box.left < left || box.right > Math.min(right, innerWidth) || scrolls);
}).map(element => element.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, width, *arguments):
    assert run("budget", "replay", *arguments, "--html", "p.html").returncode == 0
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    page.set_content(Path("p.html").read_text("utf-8"))
    return page


@pytest.mark.parametrize("width", [375, 900, 1280])
def test_every_figure_and_name_is_in_view(project, browser, width):
    session = Session()
    session.call("Bash", log(500, line250="ERROR: " + "x" * 300), {"command": "y" * 300})
    session.call(LONG_NAME, log(3000))
    session.call("Read", "text", {"file_path": "folder/" * 30})
    session.say()
    paths = session.save(project / f"{'s' * 60}.jsonl"), EXAMPLE
    page = opened(browser, width, *paths, "--set", "bashOutputMaxChars=8000", "--suggest")

    assert page.evaluate(OUT_OF_VIEW) == []
    cells = page.locator("td").all()
    assert len(cells) > 60
    assert all(cell.is_visible() for cell in cells)


def test_a_phone_shows_the_chart_and_the_best_saving_on_its_first_screens(project, browser):
    page = opened(browser, 375, EXAMPLE, "--suggest")
    chart, saving = (page.locator(each).first.bounding_box() for each in (".bars", ".card b"))
    assert chart["y"] + chart["height"] < 800
    assert saving["y"] < 1000
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar i").all()]
    shares = [float(each.rstrip("%")) for each in page.locator(".value b").all_inner_texts()]
    assert [width / widths[0] * shares[0] for width in widths] == pytest.approx(shares, abs=0.3)


def test_the_chart_of_a_session_marks_its_compaction_and_its_misses(project, browser):
    chart = opened(browser, 1280, EXAMPLE).locator(".plot").first
    [compaction], misses = (chart.locator(f"circle.mark{n}").all() for n in (0, 1))
    assert len(misses) == 4
    assert all(compaction.bounding_box()["y"] > miss.bounding_box()["y"] for miss in misses)
