"""A mock of the Messages API, which plays a script for the session and for each sub-agent."""

import itertools
import json
import math
import re
import threading

from tests.agents.mock_model import Call, Reply

SUMMARY_REQUEST = re.compile("summary of the conversation|detailed summary")


class Conversation:
    """The script of one conversation, and afterwards what the model was sent in it.

    A turn is a list of calls, a text to reply with, or a function from the outputs so far to one of
    those. `input_tokens` is the size of the context that each turn reports; the last one repeats.
    """

    def __init__(self, turns=(), input_tokens=(10,)):
        self.turns = list(turns)
        self.input_tokens = itertools.chain(input_tokens, itertools.repeat(input_tokens[-1]))
        self.requests = []
        """The body of each request for a turn. It is empty if the conversation never started."""
        self.compacted_after = []
        """For each compaction, the number of turns that came before it."""

    @property
    def first_request(self):
        return self.requests[0]

    @property
    def tools(self):
        """The names of the tools whose definitions are in the first request."""
        return [tool["name"] for tool in self.first_request.get("tools", ())]

    @property
    def first_text(self):
        """All the text of the first request, but for its tools."""
        messages = [message["content"] for message in self.first_request["messages"]]
        return "\n".join(map(text_of, [self.first_request.get("system", ""), *messages]))

    @property
    def outputs(self):
        """Each call's result as the model first got it, in the order of the calls."""
        seen = {}
        for body in reversed(self.requests):
            for message in body["messages"]:
                for block in blocks_of(message["content"]):
                    if block["type"] == "tool_result":
                        seen[block["tool_use_id"]] = text_of(block["content"])
        return [seen[call_id] for call_id in sorted(seen)]


class Task(Conversation):
    """A call of the Agent tool, with the script of the sub-agent that it starts."""

    def __init__(self, agent, turns=(), input_tokens=(10,), **arguments):
        super().__init__(turns, input_tokens)
        self.arguments = {
            "subagent_type": agent,
            "description": "Help",
            "run_in_background": False,
            **arguments,
        }


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content):
    """The text of a message or a tool result. Another kind of block is `<image>` or the like."""
    return "".join(block.get("text", f"<{block['type']}>") for block in blocks_of(content))


class ClaudeModel:
    """Answers `mock_model.Handler`. A sub-agent is known by the label in its first message."""

    def __init__(self, session, first_id=0):
        self.session = session
        self.tasks = {}
        self.requests = []
        self.numbers = itertools.count(first_id)
        self.lock = threading.Lock()

    def reply(self, path, body):
        if "count_tokens" in path:
            return Reply(json.dumps({"input_tokens": tokens_in(body)}), "application/json")
        with self.lock:
            blocks, input_tokens = self.answer(body)
            message = {
                "id": f"msg_{next(self.numbers):05}",
                "type": "message",
                "role": "assistant",
                "model": body["model"],
                "content": blocks,
                "stop_reason": "end_turn" if blocks[0]["type"] == "text" else "tool_use",
                "usage": {"input_tokens": input_tokens, "output_tokens": 1},
            }
        if not body.get("stream"):
            return Reply(json.dumps(message), "application/json")
        events = (
            f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in stream(message)
        )
        return Reply("".join(events))

    def answer(self, body):
        opening = text_of(body["messages"][0]["content"])
        label = next((label for label in self.tasks if label in opening), "")
        conversation = self.tasks.get(label, self.session)
        if asks_for_summary(body):
            conversation.compacted_after.append(len(conversation.requests))
            return blocks_of(f"<summary>{label or 'Work'} goes on.</summary>"), 10
        if not label and not body.get("tools"):  # a side question, such as for a title
            return blocks_of("done"), 10
        conversation.requests.append(body)
        turn = conversation.turns.pop(0) if conversation.turns else "done"
        if callable(turn):
            turn = turn(conversation.outputs)
        blocks = blocks_of(turn) if isinstance(turn, str) else list(map(self.tool_use, turn))
        return blocks, next(conversation.input_tokens)

    def tool_use(self, call):
        number = f"{next(self.numbers):05}"
        if isinstance(call, Task):
            label = f"task-{number}"
            self.tasks[label] = call
            call = Call("Agent", {"prompt": label, **call.arguments})
        return {"type": "tool_use", "id": f"toolu_{number}", "name": call.tool, "input": call[1]}


def tokens_in(body):
    """There is no tokenizer here, so four UTF-16 units count as a token."""
    texts = [text_of(message["content"]) for message in body["messages"]]
    texts += map(json.dumps, body.get("tools") or ())
    return math.ceil(len("".join(texts).encode("utf-16-le", "replace")) / 8)


def asks_for_summary(body):
    latest = (text_of(message["content"]) for message in body["messages"][1:][-2:])
    return any(map(SUMMARY_REQUEST.search, latest))


def stream(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"]}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}
