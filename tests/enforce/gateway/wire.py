"""The relay with both of its ends in the test's hands."""

import json

from budgetlint.core.budget import OutputLimits
from budgetlint.core.handshake import PromptTool, ServedAgent
from budgetlint.core.output.cache_store import CacheStore
from budgetlint.enforce.gateway.limits import GatewayLimits
from budgetlint.enforce.gateway.relay import Relay
from budgetlint.runtimes.abbyfile.instructions import GET_INSTRUCTIONS, HINT_KEY


def terms(max_bytes=1000, max_lines=30, handshake=None, hint=lambda tool: None):
    """Every tool spills, except `unbounded`."""

    def output_limits(tool):
        return OutputLimits(None) if tool == "unbounded" else OutputLimits(max_bytes, max_lines)

    agent = ServedAgent(tool_meta=lambda tool: {HINT_KEY: hint(tool)} if hint(tool) else {})
    if handshake:
        prompt_tool = None if handshake.eager else PromptTool(GET_INSTRUCTIONS, handshake.prompt)
        agent = agent._replace(instructions=handshake.instructions, prompt_tool=prompt_tool)
    return GatewayLimits(output_limits, [CacheStore()], print, agent=agent)


class Wire:
    def __init__(self, **options):
        self.at_client, self.at_server = [], []
        self.terms = terms(**options)
        self.relay = Relay(self.terms, self.at_client.append, self.at_server.append)

    def client_sends(self, **message):
        self.relay.from_client(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def server_sends(self, **message):
        self.relay.from_server(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def client_got(self):
        return json.loads(self.at_client.pop(0))

    def server_got(self):
        return json.loads(self.at_server.pop(0))

    def exchange(self, method, result, **params):
        """What the client gets when the server answers its request with `result`."""
        self.client_sends(id=1, method=method, params=params)
        assert self.server_got()["method"] == method
        self.server_sends(id=1, result=result)
        return self.client_got()["result"]


def text(value):
    return {"type": "text", "text": value}


def tool(name, **more):
    return {"name": name, "inputSchema": {"type": "object"}, **more}
