import json
import random
import re
import tempfile

import pytest

from budgetlint.core.cutter.cutter import Cutter
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.core.output.lines import error_lines, line_span, lost_error_lines
from budgetlint.core.output.output import Output
from budgetlint.core.output.plain_text import plain_text
from budgetlint.core.output.spool import Spool
from tests.core.cutter.support import check_kept_text_and_gaps, filler, focus

PIECES = [
    *["\n", "\r\n", "a", "€", "🚀", " ", "x" * 30, "é" * 700, "line\n" * 40],
    *["\nerror: 語 {}\n", "\n  at f (a.js:{}:1)\n", "\nFAIL t{}\n" * 30, "\nexit code 1\n"],
]


def some_log(chance):
    pieces = chance.choices(PIECES, k=chance.randint(1, 60))
    return "".join(piece.replace("{}", str(chance.randrange(99))) for piece in pieces)


def some_value(chance, levels):
    width = chance.choice([0, 1, 3, 12])
    match chance.randrange(4) if levels else 2:
        case 0:
            return [some_value(chance, levels - 1) for _ in range(width)]
        case 1:
            return {f"é{n}": some_value(chance, levels - 1) for n in range(width)}
    return chance.choice([1.5, None, "failed", '語"\\' * chance.choice([1, 300])])


def some_json(chance):
    value = [some_value(chance, 3) for _ in range(6)]
    return json.dumps(value, indent=chance.choice([None, 2]), ensure_ascii=False)


def some_diff(chance):
    return "".join(
        f"diff --git a/é{n} b/é{n}\n--- a/é{n}\n+++ b/é{n}\n"
        + ("@@ -1 +1 @@\n" + "+語\n" * chance.choice([1, 9, 200])) * chance.randrange(4)
        for n in chance.choices(range(chance.choice([2, 9999])), k=chance.choice([1, 5, 60]))
    )


def some_cutter(chance, **options):
    return Cutter(
        chance.choice([None, chance.randint(0, 300), chance.randint(300, 4000)]),
        chance.choice([None, None, chance.randint(1, 9), chance.randint(9, 60)]),
        focus=chance.random() < 0.8,
        head_lines=chance.choice([None, None, -1, 0, 3, 100]),
        tail_lines=chance.choice([None, None, 0, 1, 40]),
        store=chance.choice([None, CacheStore()]),
        message=chance.choice(["", "", "cut ✂\nhere"]),
        keep_lines=chance.choice([(), (), ("7", "^$"), ("語", "failed$")]),
        **options,
    )


def is_within(cut, cutter):
    return (cutter.max_bytes is None or cut.size <= cutter.max_bytes) and (
        cutter.max_lines is None or len(cut.data.split(b"\n")) <= cutter.max_lines
    )


@pytest.mark.parametrize("make", [some_log, some_json, some_diff])
def test_caps_hold_and_kept_text_and_gaps_are_true(make):
    for seed in range(400):
        chance = random.Random(seed)
        text, cutter = make(chance), some_cutter(chance)
        cut = cutter.shape(Output(text))
        cut.data.decode()  # fails on a split character
        assert is_within(cut, cutter), seed
        if "the caps leave no room for a marker" in cut.warnings:
            assert text.rstrip("\r\n").endswith(cut.text), seed
        else:
            check_kept_text_and_gaps(text, cut)


def test_caps_hold_for_colour_codes_and_bytes_that_are_not_text():
    noise = [b"\x1b[31m", b"\x1b", b"\r", b"50%\r", b"\x80" * 50, b"\xff", b"\0", b"\nerror: x\n"]
    for seed in range(300):
        chance = random.Random(seed)
        cutter = some_cutter(chance, clean=plain_text)
        raw = b"".join(chance.choices(noise, k=chance.randint(1, 400)))
        assert is_within(cutter.shape(Output(raw)), cutter), seed


def test_an_output_within_the_caps_is_left_alone():
    assert not Cutter(6, 3, focus=True).shape(Output("ab\ncd\n")).changed


def test_names_the_caps_that_were_passed():
    cutter = Cutter(100, 50, bytes_setting="size", lines_setting="lines")
    assert cutter.shape(Output("x" * 101)).exceeded == ["size"]
    assert cutter.shape(Output("\n" * 101)).exceeded == ["lines", "size"]


@pytest.mark.parametrize("mode", [False, True])
@pytest.mark.parametrize("middle", ["", "error: lost\n"])
def test_uses_the_room_that_it_is_given(mode, middle):
    cut = Cutter(8192, focus=mode).shape(Output(filler(3000) + middle + filler(3000)))
    assert cut.size > 8000


def test_fit_keeps_the_lines_wanted_from_each_end():
    cut = Cutter(9999, 100, head_lines=2, tail_lines=1).shape(Output(filler(200)))
    assert cut.text == "step 0 done\nstep 1 done\n[lines 3-199 hidden]\nstep 199 done\n"


def test_the_ends_shrink_in_proportion():
    cut = Cutter(None, 16, head_lines=100, tail_lines=40).shape(Output(filler(300)))
    assert "[lines 11-296 hidden]" in cut.text


def test_the_last_line_survives_among_long_lines_and_before_blank_ones():
    text = ("x" * 4000 + "\n") * 100 + "link failed" + "\n" * 9000
    assert Cutter(8192).shape(Output(text)).text.endswith("x\nlink failed\n")


def test_one_huge_line_shows_both_ends_and_an_error_inside():
    cut = focus("a" * 400_000 + " error: no quota " + "z" * 400_000)
    assert re.fullmatch(r"a+\n\[.*\]\na+ error: no quota z+\n\[.*\]\nz+", cut.text)


@pytest.mark.parametrize(
    ("size", "pattern"),
    [
        (13, r"step 299 done"),
        (60, r"\[lines 1-298 hidden\]\nstep 298 done\nstep 299 done\n"),
        (160, r"(?s).*step 299 done\nMore: `budget spill read .*\n"),
    ],
)
def test_small_caps_keep_the_end_then_the_marker_then_the_pointer(size, pattern):
    assert re.fullmatch(pattern, Cutter(size, store=CacheStore()).shape(Output(filler(300))).text)


def test_says_what_is_hidden_and_points_to_a_hidden_error():
    output = Output(filler(3000) + "error: no such column\n" + filler(3000))
    cut = Cutter(1000, store=CacheStore()).shape(output)
    [gap] = cut.lost
    lines = output.count_newlines(gap.start, gap.stop)
    facts = (
        f"[{len(gap):,} bytes hidden, in {lines:,} of 6,001 lines; 1 error line did not fit: 3001]"
    )
    assert cut.text.split("\n")[-3] == facts
    first, last = map(
        int, re.search(r"budget spill read \S+ --lines (\d+):(\d+)`", cut.text).groups()
    )
    assert first <= 3001 <= last
    assert len(line_span(output, first, last)) <= 1000


def test_points_to_bytes_where_a_line_is_too_long():
    cut = Cutter(1000, store=CacheStore()).shape(Output("x" * 90_000))
    start = cut.lost[0].start
    assert f" --bytes {start}:{start + 999}`" in cut.text


@pytest.mark.parametrize("mode", [False, True])
def test_counts_the_errors_that_the_preview_warns_of(mode):
    output = Output("".join(f"a.c:{n}: error: {'x' * (n % 70)}\n{filler(3)}" for n in range(900)))
    cut = Cutter(2000, focus=mode).shape(output)
    lost = len(list(lost_error_lines(cut)))
    assert lost == cut.hidden_errors == 900 - len(list(error_lines(Output(cut.parts[0]))))
    assert f"[{lost} error lines did not fit: " in cut.text


def test_cleaning_applies_to_kept_lines_and_leaves_their_numbers():
    coloured = filler(900, "1%\r99%\r\x1b[32mstep\x1b[0m")
    log = "{0}\x1b[1merror\x1b[0m: x\n{0}"
    plain = focus(log.format(filler(900)).replace("\x1b[1m", "").replace("\x1b[0m", ""))
    assert focus(log.format(coloured), clean=plain_text).text == plain.text


def test_a_refused_spill_still_gives_a_cut():
    cut = focus(filler(900), store=CacheStore(max_size=9))
    assert (cut.uri, "spill" in cut.text) == (None, False)
    assert "the spill is refused" in cut.warnings[0]


@pytest.mark.parametrize("size", [8192, None])
def test_a_spool_that_lost_its_middle_gives_its_ends(monkeypatch, tmp_path, size):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    spool = Spool()
    for _ in range(400):
        spool.write(filler(1000).encode())
    cut = Cutter(size, 99, focus=True, clean=plain_text).shape(spool)
    assert cut.text.startswith("step 0 done\n") and cut.text.endswith("step 999 done\n")
    assert "errors were not looked for" in cut.warnings[0]


def test_with_every_error_shown_the_pointer_leads_to_the_rest_of_the_stack():
    frames = "".join(f'  File "cart.py", line 1, in {"x" * n}\n' for n in range(1, 201))
    log = f"{filler(3000)}Traceback (most recent call last):\n{frames}KeyError: 3\n{filler(900)}"
    cut = focus(log, store=CacheStore(), pointer=lambda saved, fetch: f"from {fetch.first}")
    assert not cut.hidden_errors
    assert 3001 < int(cut.text.split()[-1]) < 3202


def test_blank_lines_at_the_end_are_counted_as_hidden():
    cut = focus("done\n" + "\n" * 5000, store=CacheStore())
    assert "[5,000 bytes hidden, in 5,000 of 5,001 lines]" in cut.text


def test_an_error_after_many_progress_frames_is_not_joined_to_one():
    frames = "".join(f"{n % 100}% |####|\r" for n in range(3000))
    text = focus(f"{filler(900)}{frames}OSError: disk full\n{filler(900)}", clean=plain_text).text
    assert re.search(r"[\r\n]OSError: disk full\n", text)


def test_a_log_that_fits_without_its_colour_codes_says_that_no_line_is_hidden():
    log = Output("\x1b[1m\x1b[32mok\x1b[0m\n" * 100)
    text = Cutter(1000, store=CacheStore(), clean=plain_text).shape(log).text
    assert text.startswith("ok\n" * 100 + "[no line hidden]\n")
    assert "--lines 1:100" in text
