import json
from pathlib import Path

import pytest

from budgetlint.core.errors import BudgetError
from budgetlint.enforce.gateway.limits import GatewayLimits
from budgetlint.enforce.gateway.relay import Relay
from tests.enforce.gateway.support import pointer_in, within
from tests.enforce.gateway.wire import Wire, text

LONG = "line\n" * 500
IMAGE = {"type": "image", "mimeType": "image/png", "data": "A" * 5000}
ROWS = [{"row": number} for number in range(300)]


def resource(**contents):
    return {"type": "resource", "resource": {"uri": "repo://a.py", **contents}}


def call(result, name="t"):
    """The result as the client gets it, and the output that its pointer leads to."""
    wire = Wire()
    shaped = wire.exchange("tools/call", result, name=name)
    shown = "\n".join(block["text"] for block in shaped["content"] if block["type"] == "text")
    assert name == "unbounded" or within(shown, 1000, 30)
    if "read_artifact(" not in shown:
        return shaped, None
    return shaped, Path(wire.terms.stores[0].find(pointer_in(shown)).location).read_text("utf-8")


def test_small_blocks_cannot_add_up_to_more_than_the_budget():
    first = text("0") | {"annotations": {"priority": 1}}
    rest = [text(str(number)) for number in range(1, 100)]
    shaped, saved = call({"content": [IMAGE, first, IMAGE, *rest], "isError": True, "_meta": {}})
    assert [block["type"] for block in shaped["content"]] == ["image", "text", "image"]
    assert shaped["content"][1]["annotations"] == {"priority": 1}
    assert (shaped["isError"], shaped["_meta"]) == (True, {})
    assert saved == "\n".join(map(str, range(100)))


@pytest.mark.parametrize(
    ("texts", "structured"),
    [
        ([LONG], {"content": LONG}),
        (["x\n" * 40], {"result": "x\n" * 40}),
        ([json.dumps({"rows": ROWS})], {"rows": ROWS}),
        ([json.dumps(ROWS, indent=2)], ROWS),
        ([json.dumps(row) for row in ROWS], {"result": ROWS}),
        (["word"] * 300, {"result": ["word"] * 300}),
    ],
    ids=["wrapped", "over-by-lines", "object", "array", "block-per-item", "strings"],
)
def test_a_structured_copy_of_shortened_text_is_left_out(texts, structured):
    shaped, saved = call({"content": list(map(text, texts)), "structuredContent": structured})
    assert "structuredContent" not in shaped
    assert saved == "\n".join(texts)


@pytest.mark.parametrize("texts", [[], ["300 rows"]])
def test_oversized_data_that_the_text_lacks_is_saved_with_it(texts):
    shaped, saved = call({"content": list(map(text, texts)), "structuredContent": {"rows": ROWS}})
    assert "structuredContent" not in shaped
    assert json.loads(saved.removeprefix("".join(texts))) == {"rows": ROWS}


@pytest.mark.parametrize(
    "result",
    [
        {"content": [text(LONG)], "taskId": "the server's own field"},
        {"content": None, "structuredContent": {"lines": LONG.split()}},
        {"content": [{"type": "table", "rows": LONG.split()}]},
        {"content": [LONG]},
        {"content": LONG},
    ],
)
def test_a_result_of_an_unusual_form_is_cut_too(result):
    shaped, saved = call(result)
    assert len(json.dumps(shaped)) < 1200
    assert saved.count("line") >= 500


def test_small_data_of_its_own_stays_beside_shortened_text():
    shaped, saved = call({"content": [text(LONG)], "structuredContent": {"exit_code": 2}})
    assert (shaped["structuredContent"], saved) == ({"exit_code": 2}, LONG)


def test_an_image_repeated_as_structured_content_arrives_once():
    result = {"content": [IMAGE], "structuredContent": {"content": [IMAGE]}}
    assert call(result) == ({"content": [IMAGE]}, None)


def test_other_content_and_unbounded_tools_are_untouched():
    others = {"content": [resource(text="short"), resource(blob="A" * 5000), text("two files")]}
    assert call(others) == (others, None)
    long = {"content": [text(LONG)], "structuredContent": {"result": LONG}}
    assert call(long, "unbounded") == (long, None)


@pytest.mark.parametrize("more", [{}, {"structuredContent": {"content": LONG}}])
def test_an_embedded_text_resource_is_under_the_budget(more):
    hints = {"annotations": {"priority": 1}}
    content = [resource(text=LONG) | hints, resource(blob="AAAA"), text("downloaded")]
    shaped, saved = call({"content": content, **more})
    merged = text(shaped["content"][0]["text"]) | hints
    assert shaped == {"content": [merged, resource(blob="AAAA")]}
    assert saved == f"[resource repo://a.py]\n{LONG}\ndownloaded"


def test_blocks_that_only_just_fit_are_merged_since_a_client_may_space_them():
    assert call({"content": [text("a")] * 20}) == ({"content": [text("\n".join("a" * 20))]}, None)


def test_half_a_surrogate_pair_is_no_obstacle():
    assert call({"content": [text(LONG + "\ud83d")]})[1] == LONG + "?"


def test_the_budget_holds_when_the_store_refuses(home):
    for blocked in (".cache", "Library", "AppData"):
        (home / blocked).write_text("not a folder")
    shaped, _ = call({"content": [text(LONG)]})
    assert "hidden]" in shaped["content"][0]["text"]
    assert "read_artifact" not in shaped["content"][0]["text"]


@pytest.mark.parametrize(
    "created", [{"task": {"taskId": "7"}}, {"resultType": "task", "taskId": "7"}]
)
@pytest.mark.parametrize(("name", "whole"), [("t", False), ("unbounded", True)])
def test_a_task_result_is_under_the_budget_of_its_tool(created, name, whole):
    wire, long = Wire(), {"content": [text(LONG)]}
    assert wire.exchange("tools/call", created, name=name) == created
    wire.server_sends(method="notifications/tasks", params={"taskId": "7", "result": long})
    results = [
        wire.client_got()["params"]["result"],
        wire.exchange("tasks/result", long, taskId="7"),
        wire.exchange("tasks/get", {"taskId": "7", "result": long}, taskId="7")["result"],
    ]
    assert [result == long for result in results] == [whole] * 3


def test_a_result_that_cannot_be_shaped_becomes_an_error_of_that_call_alone():
    def no_shaper(tool):
        raise BudgetError("the vocabulary is missing")

    answers = []
    relay = Relay(GatewayLimits(no_shaper, [None], print), answers.append, print)
    relay.from_client(b'{"id": 1, "method": "tools/call", "params": {"name": "t"}}')
    relay.from_server(json.dumps({"id": 1, "result": {"content": [text(LONG)]}}).encode())
    message = (
        "t ran, but its result could not be brought within the budget: the vocabulary is missing"
    )
    assert json.loads(answers[0])["result"] == {"content": [text(message)], "isError": True}


def size_of(value):
    """The bytes of all the strings in a JSON value."""
    if isinstance(value, dict | list):
        return sum(map(size_of, value.values() if isinstance(value, dict) else value))
    return len(value.encode()) if isinstance(value, str) else 0


def saved_for(wire, shown):
    return Path(wire.terms.stores[0].find(pointer_in(shown)).location).read_text("utf-8")


@pytest.mark.parametrize("method", ["tools/call", "tasks/result", "resources/read", "x/other"])
@pytest.mark.parametrize(
    ("data", "stays"), [({"retry": False}, True), (LONG, False), (ROWS, False)], ids=range(3)
)
def test_an_error_is_cut_and_keeps_its_code(method, data, stays):
    wire = Wire()
    wire.client_sends(id=1, method=method, params={"name": "t"})
    wire.server_sends(id=1, error={"code": 7, "message": LONG, "data": data})
    error = wire.client_got()["error"]
    assert (error["code"], error.get("data")) == (7, data if stays else None)
    assert size_of(error) <= 1000
    rest = saved_for(wire, error["message"]).removeprefix(LONG)
    assert rest == ("" if stays else "\n" + (data if data is LONG else json.dumps(data, indent=1)))


def test_the_error_of_a_failed_task_is_cut():
    wire, task = Wire(), {"taskId": "7", "error": {"code": 7, "message": LONG}}
    wire.server_sends(method="notifications/tasks", params=task)
    for each in (wire.client_got()["params"], wire.exchange("tasks/get", task, taskId="7")):
        assert within(each["error"]["message"], 1000, 30)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("for_user", ["Done.", LONG.upper()], ids=["short", "long"])
def test_text_stays_with_its_audience(order, for_user):
    content = [
        text(for_user) | {"annotations": {"audience": ["user"]}},
        text(LONG) | {"annotations": {"audience": ["assistant"]}},
    ]
    shaped, _ = call({"content": content[::order]})
    for block, original in zip(shaped["content"][::order], content, strict=True):
        assert block["annotations"] == original["annotations"]
        assert block["text"][:5] == original["text"][:5]


def links(count):
    return [{"type": "resource_link", "uri": f"repo://{n}", "name": "a"} for n in range(count)]


def test_many_links_are_cut_and_saved():
    shaped, saved = call({"content": links(2000)})
    assert len(shaped["content"]) == 1
    assert list(map(json.loads, saved.split("\n"))) == links(2000)


def test_a_few_links_stay_links_beside_cut_text():
    shaped, saved = call({"content": [text(LONG), *links(2)]})
    assert (shaped["content"][1:], saved) == (links(2), LONG)


@pytest.mark.parametrize("size", [450, 900])
def test_text_and_structured_content_share_one_budget(size):
    shaped, saved = call({"content": [text("a" * 900)], "structuredContent": {"b": "b" * size}})
    assert size_of(shaped) <= 1000 + len("text")
    assert ("b" * size in saved, "structuredContent" in shaped) == (size > 500, size < 500)


def test_a_structured_copy_gives_way_so_that_the_text_stays_whole():
    content = [text("a" * 900)]
    result = {"content": content, "structuredContent": {"result": "a" * 900}}
    assert call(result) == ({"content": content}, None)


@pytest.mark.parametrize("count", [1, 200])
def test_a_resource_that_is_read_is_cut(count):
    wire, blob = Wire(), {"uri": "repo://b", "blob": "A" * 5000}
    contents = [{"uri": f"repo://{n}", "text": LONG} for n in range(count)]
    cut, kept = wire.exchange("resources/read", {"contents": [*contents, blob]})["contents"]
    assert (cut["uri"], within(cut["text"], 1000, 30), kept) == ("repo://0", True, blob)
    assert saved_for(wire, cut["text"]).count(LONG) == count


def test_a_page_that_the_client_draws_is_not_cut():
    result = {"contents": [{"uri": "ui://chart", "text": LONG}]}
    assert Wire().exchange("resources/read", result) == result


def test_a_prompt_is_cut_and_keeps_its_roles():
    short = {"role": "assistant", "content": text("Yes.")}
    wire, messages = Wire(), [{"role": "user", "content": resource(text=LONG)}, short]
    cut, kept = wire.exchange("prompts/get", {"messages": messages})["messages"]
    assert (cut["role"], kept) == ("user", short)
    assert within(cut["content"]["text"] + "\n\nYes.", 1000, 30)
    assert saved_for(wire, cut["content"]["text"]).endswith(LONG)


def test_many_messages_of_a_prompt_cannot_add_up_to_more_than_the_budget():
    wire, messages = Wire(), [{"role": "assistant", "content": text("Yes.")}] * 500
    [cut] = wire.exchange("prompts/get", {"messages": messages})["messages"]
    assert within(cut["content"]["text"], 1000, 30)
    assert saved_for(wire, cut["content"]["text"]) == "\n".join(["[assistant]\nYes."] * 500)
