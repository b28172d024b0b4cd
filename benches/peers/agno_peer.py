"""Reads calls on standard input, and reports what Agno's reasoning tools make of them."""

import json
import sys
import time

from agno.run import RunContext
from agno.tools.function import FunctionCall
from agno.tools.reasoning import ReasoningTools


def conversation(calls: list[str]) -> tuple[list[str], list[float]]:
    """The replies, and each call's time in microseconds."""
    think = ReasoningTools().functions["think"]
    think.process_entrypoint()
    think._run_context = RunContext(run_id="run", session_id="session", session_state={})
    replies, times = [], []
    for call in calls:
        started = time.perf_counter()
        outcome = FunctionCall(function=think, arguments=json.loads(call)).execute()
        times.append((time.perf_counter() - started) * 1e6)
        assert outcome.status == "success" and "Step 1" in outcome.result, outcome
        replies.append(outcome.result)
    return replies, times


def main() -> None:
    calls = json.load(sys.stdin)
    toolkit = ReasoningTools(add_instructions=True, add_few_shot=True)
    for function in toolkit.functions.values():
        function.process_entrypoint()
    report = {
        "prompt": toolkit.instructions,
        "functions": [
            {key: function.to_dict()[key] for key in ["name", "description", "parameters"]}
            for function in toolkit.functions.values()
        ],
        "replies": conversation(calls[:50])[0],
        # Its calls get slower with every step, so this takes the tenth.
        "call": min(conversation(calls[:10])[1][-1] for _ in range(50)),
    }
    json.dump(report, sys.stdout)


if __name__ == "__main__":
    main()
