"""Runs τ-bench's recorded airline runs through the toolkit, where `TAU_BENCH` names their folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from loopback import serving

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


def test_a_suite_made_from_the_runs_is_solved_by_a_model_that_repeats_them(binary, tmp_path):
    log = subprocess.check_output([binary, "log", "import", DATA, "--error-prefix", "Error"])
    suite = subprocess.check_output([binary, "log", "suite", "-"], input=log)
    (tmp_path / "suite.json").write_bytes(suite)
    solved = {}
    for run in map(json.loads, DATA.read_bytes().splitlines()):
        if run["reward"] == 1:
            solved.setdefault(run["task_id"], run["messages"])
    scripts = {next(m["content"] for m in run if m["role"] == "user"): run for run in solved.values()}

    def repeat(handler, body):
        sent = json.loads(body)["messages"]
        recorded = [m for m in scripts[sent[1]["content"]] if m["role"] == "assistant"]
        turn = sum(m["role"] == "assistant" for m in sent)
        message = recorded[turn] if turn < len(recorded) else {"role": "assistant", "content": "Bye."}
        handler.begin(200, {"content-type": "application/json"})
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        handler.wfile.write(json.dumps({"id": "c", "model": "m", "choices": [choice]}).encode())

    with serving(repeat) as url:
        command = [binary, "eval", tmp_path / "suite.json", "--model", "llamacpp:m", "--only", "toolkit"]
        printed = subprocess.check_output([*command, "--json"], env={"LLAMACPP_API_BASE_URL": url})
    [setup] = json.loads(printed)["setups"]
    assert (setup["solved"], setup["runs"]) == (len(solved), len(solved))
