"""Drives the gateway with the OpenAI Agents SDK, in front of a scripted upstream."""

import asyncio

import agents
import openai
import pytest
from scripted_upstream import REASONING, WAIT, call, message, response

TOOLKIT = agents.HostedMCPTool(tool_config={"type": "mcp", "server_label": "reasoning_toolkit"})


def run_agent(gateway, stream):
    """Returns the agent's answer, and the orders that it refunded."""
    refunded = []

    @agents.function_tool
    def refund(order: int) -> str:
        refunded.append(order)
        return "Refunded."

    async def run():
        client = openai.AsyncOpenAI(base_url=gateway.url, api_key="key", max_retries=0, timeout=WAIT)
        model = agents.OpenAIResponsesModel("m", client)
        agent = agents.Agent(name="Support", model=model, tools=[TOOLKIT, refund])
        config = agents.RunConfig(tracing_disabled=True)
        if not stream:
            return await agents.Runner.run(agent, "Refund order 7.", run_config=config)
        result = agents.Runner.run_streamed(agent, "Refund order 7.", run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(run()).final_output, refunded


@pytest.mark.parametrize("stream", [False, True])
def test_an_agent_thinks_and_then_runs_its_own_tool(start, stream):
    turns = [[call("think", 1, thought="It is due.")], [call("refund", 2, order=7)], [message("Done.")]]
    gateway = start(lambda _, turn: turns[turn])
    assert run_agent(gateway, stream) == ("Done.", [7])
    assert [tool["name"] for tool in gateway.requests[0]["tools"]] == ["think", "analyze", "refund"]
    replayed = gateway.requests[2]["input"][1:]
    assert [item["call_id"] for item in replayed] == ["call_1", "call_1", "call_2", "call_2"]


def test_a_tool_runs_once_when_the_closing_response_has_other_ids_and_places(start):
    def like_vllm(events):
        *streamed, closing = events
        if len(closing["response"]["output"]) > 1:
            closing["response"] = response([REASONING | {"id": "rs_9"}, call("refund", 9, order=7)])
        return [*streamed, closing]

    turns = [[REASONING, message("\n\n"), call("refund", 1, order=7)], [message("Done.")]]
    assert run_agent(start(lambda _, turn: turns[turn], like_vllm), stream=True) == ("Done.", [7])
