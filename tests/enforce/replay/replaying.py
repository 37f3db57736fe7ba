"""Runs `budget replay` in this process, which spares each test the start-up."""

import contextlib
import io
import json

from budgetlint.cli.dispatch import dispatch
from budgetlint.enforce.replay.account import Contexts
from budgetlint.enforce.replay.meter import Session


def replay_json(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        assert dispatch(["replay", *map(str, arguments), "--json"]) == 0
    return json.loads(stdout.getvalue())


def log(lines, **special):
    """Lines of 50 bytes, newline included. `line7="x"` replaces the seventh."""
    texts = (special.get(f"line{number}", f"step {number}") for number in range(1, lines + 1))
    return "".join(f"{text:.<49}\n" for text in texts)


def numbered(text):
    return "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.split("\n"), 1))


def later_requests(form, lines):
    """Each result's text, with the number of later requests that held it."""
    transcript = form()
    found = list(transcript.results(lines))
    session = Session(transcript.requests, [], "", {}, set(), {}, transcript.skipped, {}, [])
    later = Contexts(session).later_requests
    return [(result.text, later[result.request]) for result in found]


def usage_in(form, lines):
    """The number of requests, and their input tokens."""
    transcript = form()
    list(transcript.results(lines))
    inputs = [request.input for request in transcript.requests if request.is_request]
    return len(inputs), sum(inputs)
