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


def test_both_files_give_their_reference_values(binary, tmp_path):
    for name, data in [("gpt", DATA), ("llama", LLAMA)]:
        command = [binary, "log", "import", data, "--setup", name, "--error-prefix", "Error"]
        imported = subprocess.run(command, check=True, capture_output=True)
        assert not imported.stderr
        (tmp_path / name).write_bytes(imported.stdout)
    command = [binary, "log", "compare", "--json", tmp_path / "gpt", tmp_path / "llama"]
    comparison = json.loads(subprocess.check_output(command))

    gpt, llama = comparison["setups"]
    assert (gpt["runs"], llama["runs"]) == (100, 100)
    assert gpt["pass"] == pytest.approx([0.49, 0.3867, 0.34, 0.32], abs=1e-4)
    assert llama["pass"] == pytest.approx([0.27, 0.26, 0.25, 0.24])
    [pair] = comparison["comparisons"]
    interval = [pair["difference"], pair["low"], pair["high"]]
    assert interval == pytest.approx([-0.22, -0.35755, -0.08245], abs=1e-5)
    assert (pair["setup"], pair["baseline"], pair["verdict"]) == ("llama", "gpt", "worse")
