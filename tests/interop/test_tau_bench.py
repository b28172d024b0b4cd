"""Runs τ-bench's recorded GPT-4o airline runs through the toolkit, where `TAU_BENCH` names that file."""

import json
import os
import subprocess
from pathlib import Path

import pytest

DATA = Path(os.environ.get("TAU_BENCH", ""))
pytestmark = pytest.mark.skipif(not DATA.is_file(), reason="TAU_BENCH names no file")


def test_replay_keeps_every_thought_and_fires_no_guard(built):
    printed = subprocess.check_output([built / "examples/replay", DATA], text=True)
    assert printed == "41 thoughts in 30 runs, 41 with their text unchanged; guards fired 0 times\n"


def test_import_gives_each_call_its_own_result(binary):
    log = subprocess.check_output([binary, "log", "import", DATA])
    stats = json.loads(subprocess.check_output([binary, "log", "stats", "--json", "-"], input=log))
    assert (stats["runs"], stats["steps"], stats["tool_calls"]) == (100, 41, 536)

    messages = [
        message for line in DATA.read_bytes().splitlines() for message in json.loads(line)["messages"]
    ]
    results = [(m["name"], m["content"]) for m in messages if m["role"] == "tool" and m["name"] != "think"]
    events = [json.loads(line) for line in log.splitlines()]
    assert [
        (event["tool_name"], event["result"]) for event in events if event["kind"] == "tool_call"
    ] == results
    assert not any("time" in event for event in events)
