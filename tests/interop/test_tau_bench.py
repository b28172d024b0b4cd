"""Runs τ-bench's recorded airline runs through the toolkit, where `TAU_BENCH` names their folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("TAU_BENCH", ""))
DATA = FOLDER / "airline-gpt-4o.jsonl"
LLAMA = FOLDER / "airline-llama-3.1-8b.json"
pytestmark = pytest.mark.skipif(not DATA.is_file(), reason="TAU_BENCH names no folder with the runs")


@pytest.mark.parametrize(("data", "thoughts"), [(DATA, 41), (LLAMA, 81)])
def test_replay_keeps_every_thought_and_signals_in_no_solved_run(built, data, thoughts):
    printed = subprocess.check_output([built / "examples/replay", data], text=True)
    assert printed.startswith(f"{thoughts} thoughts, {thoughts} with their text unchanged\n")
    assert printed.endswith("of which 0 were solved\n")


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
