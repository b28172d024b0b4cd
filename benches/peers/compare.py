#!/usr/bin/env python3
"""Installs the peers, measures them and this crate on the same calls, and prints Markdown.

It needs Linux, cargo, Node.js and Python, and installs into target/peers.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
PEERS = TARGET / "peers"
BINARY = TARGET / "release/reasoning-toolkit"
SEQUENTIAL = "@modelcontextprotocol/server-sequential-thinking"
NPM_PACKAGES = ["@voltagent/core@2.10.0", f"{SEQUENTIAL}@2026.8.31", "js-tiktoken@1"]
QUIET = {"NODE_ENV": "production", "AGNO_TELEMETRY": "false", "DISABLE_THOUGHT_LOGGING": "true"}
CALL = (HERE.parent / "support/call.json").read_text().strip()
CALLS = [CALL.replace("NNNN", str(number)) for number in range(1000, 3000)]
ROUNDS = 5

Command = list[str | Path]
Report = dict[str, Any]


def run(command: Command, text: str = "") -> str:
    done = subprocess.run(
        command, input=text, cwd=ROOT, env=os.environ | QUIET, stdout=subprocess.PIPE, text=True, check=True
    )
    return done.stdout


def install() -> None:
    PEERS.mkdir(parents=True, exist_ok=True)
    run(["npm", "install", "--prefix", PEERS, "--ignore-scripts", "--no-audit", "--no-fund", *NPM_PACKAGES])
    run([sys.executable, "-m", "venv", PEERS / "venv"])
    run([PEERS / "venv/bin/pip", "install", "--quiet", "agno==3.1.10"])
    # Node finds packages beside the script.
    for script in HERE.glob("*.mjs"):
        shutil.copy(script, PEERS)
    run(["cargo", "bench", "--features", "cli", "--no-run"])


def criterion_microseconds() -> dict[str, float]:
    """The fastest sample of each benchmark."""
    benches = ["--bench", "calls", "--bench", "gateway"]
    started = time.time()
    run(
        [
            "cargo",
            "bench",
            "-q",
            "--features",
            "cli",
            *benches,
            "--",
            "--warm-up-time=0.5",
            "--measurement-time=2",
        ]
    )
    fastest = {}
    for file in (TARGET / "criterion").glob("**/new/sample.json"):
        if file.stat().st_mtime >= started:
            sample = json.loads(file.read_text())
            each = (total / count for total, count in zip(sample["times"], sample["iters"], strict=True))
            fastest[str(file.parents[1].relative_to(TARGET / "criterion"))] = min(each) / 1000
    return fastest


def peak_mebibytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def mcp_session(command: Command, tool: str, calls: list[Report]) -> Report:
    started = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=os.environ | QUIET
    ) as server:

        def send(message: Report) -> Any:
            assert server.stdin and server.stdout
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        def call(number: int) -> str:
            result = send(
                {
                    "id": 2 + number,
                    "method": "tools/call",
                    "params": {"name": tool, "arguments": calls[number]},
                }
            )
            assert not result.get("isError"), result
            return str(result["content"][0]["text"])

        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        send({"id": 0, "method": "initialize", "params": hello})
        send({"method": "notifications/initialized"})
        replies = [call(0)]
        milliseconds = (time.perf_counter() - started) * 1000
        replies += [call(number) for number in range(1, len(calls))]
        listed = send({"id": 1, "method": "tools/list"})["tools"]
        tools = [
            {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]}
            for t in listed
        ]
        return {
            "start": milliseconds,
            "memory": peak_mebibytes(server.pid),
            "replies": replies,
            "prompt": "",
            "functions": tools,
        }


def mcp_server(command: Command, tool: str, calls: list[Report]) -> Report:
    sessions = [mcp_session(command, tool, calls) for _ in range(15)]
    return sessions[0] | {
        key: statistics.median(session[key] for session in sessions) for key in ["start", "memory"]
    }


def stats_cost(events: int) -> str:
    """Every event is in a run of its own, which is the worst case for memory."""
    step = json.dumps({"kind": "think", **json.loads(CALL)})
    log = "".join(
        f'{{"v":1,"run_id":"run_{n:032x}","id":1,"kind":"step","step":{step}}}\n' for n in range(events)
    ).encode()
    started = time.perf_counter()
    with subprocess.Popen(
        [BINARY, "log", "stats", "--json", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as stats:
        assert stats.stdin
        stats.stdin.write(log)
        memory = peak_mebibytes(stats.pid)
        assert json.loads(stats.communicate()[0])["runs"] == events
    return f"`log stats` on {events:,} events: {time.perf_counter() - started:.1f} s, {memory:.0f} MiB"


def tokens(texts: list[str]) -> list[int]:
    return list(json.loads(run(["node", PEERS / "count_tokens.mjs"], json.dumps(texts))))


def column(report: Report) -> list[str]:
    tools = [{"type": "function", "function": function} for function in report["functions"]]
    prompt, definitions, *replies = tokens(
        [report["prompt"], json.dumps(tools, separators=(",", ":")), *report["replies"]]
    )
    figures = [("call", "{:,.2f} µs"), ("start", "{:.1f} ms"), ("memory", "{:.1f} MiB")]
    measured = [form.format(report[key]) if key in report else "" for key, form in figures]
    return [f"{prompt + definitions:,}", f"{sum(replies):,}", *measured]


def main() -> None:
    install()
    commands: list[Command] = [
        ["node", PEERS / "voltagent.mjs"],
        [PEERS / "venv/bin/python", HERE / "agno_peer.py"],
    ]
    # The rounds take turns, so that a slow spell of the machine cannot fall on one side alone.
    rounds = [
        (criterion_microseconds(), [json.loads(run(peer, json.dumps(CALLS))) for peer in commands])
        for _ in range(ROUNDS)
    ]
    ours = {name: min(times[name] for times, _ in rounds) for name in sorted(rounds[0][0])}
    voltagent, agno = (
        min((peers[index] for _, peers in rounds), key=lambda peer: peer["call"]) for index in range(2)
    )

    calls = [json.loads(call) for call in CALLS[:50]]
    numbered = [
        {"thought": call["thought"], "thoughtNumber": number, "totalThoughts": 50, "nextThoughtNeeded": True}
        for number, call in enumerate(calls, 1)
    ]
    sequential = mcp_server(
        ["node", PEERS / "node_modules" / SEQUENTIAL / "dist/index.js"], "sequentialthinking", numbered
    )
    toolkit = mcp_server([BINARY, "mcp"], "think", calls) | {
        "call": ours["think_call"],
        "prompt": run([BINARY, "prompt"]).strip(),
        "functions": [tool["function"] for tool in json.loads(run([BINARY, "tools"]))],
    }

    labels = [
        "Tokens on every request",
        "Reply tokens over 50 calls",
        "One think call",
        "MCP: spawn to first answer",
        "MCP: peak memory",
    ]
    print("| | reasoning-toolkit | VoltAgent | Agno | sequential-thinking |\n|---|---|---|---|---|")
    for row in zip(labels, *map(column, [toolkit, voltagent, agno, sequential]), strict=True):
        print(f"| {' | '.join(row)} |")
    print("", *(f"- {name}: {microseconds:.3f} µs" for name, microseconds in ours.items()), sep="\n")
    memory = run(["cargo", "bench", "-q", "--features", "cli", "--bench", "memory", "--bench", "eval"])
    print(
        *(f"- {line}" for line in [*memory.splitlines(), stats_cost(250_000), stats_cost(1_000_000)]),
        sep="\n",
    )


if __name__ == "__main__":
    main()
