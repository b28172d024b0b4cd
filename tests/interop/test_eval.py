"""`eval` with the official Python MCP server, and on a real terminal."""

import json
import os
import pty
import subprocess
import sys

from loopback import serving

SERVER = """
import os, pathlib, signal, sys, time
from mcp.server import MCPServer

server = MCPServer("shop")

@server.tool(name="orders.get")
def get() -> str:
    return os.environ["SHOP"] + os.environ.get("OPENAI_API_KEY", "")

def on_term(*_):
    pathlib.Path("ended").write_text("SIGTERM")
    sys.exit()

signal.signal(signal.SIGTERM, on_term)
server.run()
time.sleep(30)
"""


def calls_then_repeats(handler, body):
    last = json.loads(body)["messages"][-1]
    call = {"id": "a", "type": "function", "function": {"name": "orders_get", "arguments": "{}"}}
    message = {"content": last["content"]} if last["role"] == "tool" else {"tool_calls": [call]}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    handler.begin(200, {"content-type": "application/json"})
    handler.wfile.write(json.dumps({"id": "c", "model": "m", "choices": [choice]}).encode())


def evaluate(binary, folder, suite, flags, **streams):
    task = {"id": "a", "user": "Hi", "expect": {"answer": "Fern"}}
    (folder / "suite.json").write_text(json.dumps(suite | {"tasks": [task]}))
    with serving(calls_then_repeats) as url:
        env = {"LLAMACPP_API_BASE_URL": url, "NAME": "Fern", "OPENAI_API_KEY": "key", "TERM": "xterm"}
        command = [binary, "eval", "suite.json", "--model", "llamacpp:m", *flags]
        return subprocess.check_output(command, cwd=folder, env=env, timeout=60, **streams)


def test_the_official_server_gets_its_variable_and_its_sigterm(binary, tmp_path):
    (tmp_path / "shop.py").write_text(SERVER)
    block = {"shop": {"command": sys.executable, "args": ["shop.py"], "env": {"SHOP": "${NAME}"}}}
    report = evaluate(binary, tmp_path, {"mcpServers": block}, ["--only", "none", "--json"])
    assert json.loads(report)["setups"][0]["solved"] == 1
    assert (tmp_path / "ended").read_text() == "SIGTERM"


def test_a_setups_name_reaches_the_progress_bar_as_text(binary, tmp_path):
    (tmp_path / "c.toml").write_text("analyze = false")
    screen, terminal = pty.openpty()
    name = "a\x1b]0;title\x07"
    evaluate(binary, tmp_path, {}, ["--setup", f"{name}=c.toml", "--only", name], stderr=terminal)
    shown = os.read(screen, 1 << 16)
    assert b"title" in shown and b"\x1b]" not in shown
