"""Drives the MCP server with the official Python client, in both protocol generations."""

import asyncio
import json
import subprocess

import pytest

import mcp


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_whole_session(binary, tmp_path, capfd, mode, version):
    instructions = subprocess.check_output([binary, "prompt"], text=True).strip()
    log = tmp_path / "log.jsonl"

    async def session():
        server = mcp.StdioServerParameters(command=binary, args=["mcp", "--log", str(log)])
        async with mcp.Client(server, mode=mode, read_timeout_seconds=30) as client:
            assert client.protocol_version == version
            assert client.instructions == instructions
            [prompt] = (await client.list_prompts()).prompts
            assert (await client.get_prompt(prompt.name)).messages[0].content.text == instructions

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["think", "analyze"]
            assert list(tools[0].input_schema["properties"]) == [
                "title",
                "thought",
                "action",
                "confidence",
                "run_id",
            ]
            for hints in (tool.annotations for tool in tools):
                assert (hints.read_only_hint, hints.destructive_hint, hints.open_world_hint) == (
                    True,
                    False,
                    False,
                )

            thought = {"title": "Plan", "thought": "A private thought."}
            alone = [await client.call_tool("think", thought) for _ in range(3)]
            assert [result.content[0].text for result in alone] == ["Noted."] * 3
            in_a_run = [await client.call_tool("think", thought | {"run_id": "r"}) for _ in range(3)]
            assert [result.is_error for result in in_a_run] == [False, False, True]

            invalid = await client.call_tool("analyze", {"analysis": "a", "next_action": "ponder"})
            assert invalid.is_error and "final_answer" in invalid.content[0].text
            with pytest.raises(mcp.MCPError, match="no such tool"):
                await client.call_tool("ponder", {})
            with pytest.raises(mcp.MCPError, match="over"):
                await client.call_tool("think", {"thought": "x" * (17 << 20)})
            assert not (await client.call_tool("think", thought)).is_error

    asyncio.run(session())
    events = [json.loads(line) for line in log.read_text().splitlines()]
    assert [event["kind"] for event in events if event["run_id"] == "r"] == [
        "step",
        "step",
        "reminder",
        "step",
        "signal",
    ]
    assert "private" not in capfd.readouterr().err


def test_piped_requests_are_all_answered_and_nothing_else_is_printed(binary):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    think = {"name": "think", "arguments": {"thought": "Hm."}}
    requests = [("initialize", hello), *[("tools/call", think)] * 50]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p) in enumerate(requests)
    ]
    done = subprocess.run(
        [binary, "mcp"], input="\n".join(lines), capture_output=True, text=True, check=True, timeout=60
    )
    assert sorted(json.loads(line)["id"] for line in done.stdout.splitlines()) == list(range(51))
    assert done.stderr == ""
