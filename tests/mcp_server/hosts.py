"""The SDK's real client, talking to the real command over stdio, behind blocking calls."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from kit.packages import expose

CARELESS = Path(__file__).parent / "careless"
EXAMPLES = Path(__file__).parents[2] / "examples"
PATIENT = ("--timeout", "200", "--verify-timeout", "200")


class Host:
    def __init__(self, portal, client, log):
        self.portal, self.client, self.log = portal, client, log

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        reply = self.start(tool, **arguments).result()
        assert not reply.is_error, reply.content
        assert json.loads(reply.content[0].text) == reply.structured_content
        return reply.structured_content

    def error(self, tool, **arguments):
        reply = self.start(tool, **arguments).result()
        assert reply.is_error, reply.content
        return json.loads(reply.content[0].text)["error"]

    def read(self, uri):
        return json.loads(
            self.portal.call(partial(self.client.read_resource, uri)).contents[0].text
        )


@contextmanager
def hosting(scratch, root, *flags, env=None, mode="auto"):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-P", "-m", "reason_tree", "mcp", "--root", str(root), *flags],
        env=os.environ | expose(CARELESS, CARELESS, scratch / "site") | (env or {}),
        cwd=root,
    )
    log = scratch / "server.log"
    with log.open("w") as errors, start_blocking_portal() as portal:
        client = Client(stdio_client(server, errors), mode=mode)
        with portal.wrap_async_context_manager(client):
            yield Host(portal, client, log)
    assert "Traceback" not in log.read_text()
