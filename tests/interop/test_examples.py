"""Runs the examples, against servers on loopback where they need one."""

import json
import re
import subprocess
import sys

import pytest
from loopback import serving
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def run(command, **env):
    return subprocess.check_output(command, env=env, text=True, timeout=60)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("agent", ' Refused  refund {"order_id":"A17"}\n          Not run. First call '),
        ("agent", "Paid.\n\n  Answer  I have refunded your kettle."),
        ("custom_examples", "order_id B42"),
        ("analyze_off", "Alternate thinking and acting"),
        ("facts_first", '"reason":"too_early"'),
        ("facts_first", '"asked":true'),
        ("facts_first", '"result":"paid"'),
        ("guided", "may refund: false\nmay refund: false\nmay refund: true"),
        ("guided", '"text":"A17 is refunded."'),
        ("own_fields", 'Check { policy_clause: "7.1", risk: High }'),
        ("two_tenants", "Kettle & Co: It holds one kettle."),
        ("two_tenants", "Fern Hill: It holds two spades."),
        ("replay", "2 thoughts, 2 with their text unchanged"),
    ],
)
def test_the_offline_examples(built, name, words):
    assert words in run([built / "examples" / name])


def scripted_chat(handler, body):
    last = json.loads(body)["messages"][-1]
    think = {"id": "a", "type": "function", "function": {"name": "think", "arguments": '{"thought": "Hm."}'}}
    message = {"content": f"After {last['content']}"} if last["role"] == "tool" else {"tool_calls": [think]}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    handler.begin(200, {"content-type": "application/json"})
    handler.wfile.write(json.dumps({"id": "c", "model": "m", "choices": [choice]}).encode())


def test_the_agent_examples_think_and_answer(built):
    with serving(scripted_chat) as url:
        assert (
            run([built / "own-loop-example", "m", "Hi"], OPENAI_BASE_URL=url)
            == "After Noted. Nothing is done yet.\n(1 steps)\n"
        )
        assert (
            run([built / "rig-agent-example", "llamacpp:m", "Hi"], LLAMACPP_API_BASE_URL=url)
            == "After Noted. Nothing is done yet.\n"
        )


def streamed_chat(handler, body):
    think = {"index": 0, "id": "a", "function": {"name": "think", "arguments": '{"thought": "Hm."}'}}
    has_thought = json.loads(body)["messages"][-1]["role"] == "tool"
    deltas = [{"content": "It is "}, {"content": "42."}] if has_thought else [{"tool_calls": [think]}]
    handler.begin(200, {"content-type": "text/event-stream"})
    for choice in [*({"delta": delta} for delta in deltas), {"finish_reason": "stop"}]:
        handler.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
    handler.wfile.write(b"data: [DONE]\n\n")


def test_the_streaming_example_shows_the_answer_alone(built):
    with serving(streamed_chat) as url:
        assert run([built / "streaming-example", "m", "Hi"], OPENAI_BASE_URL=url) == "It is 42.\n(1 steps)\n"


def test_spans_reach_an_otlp_receiver_without_content(built):
    bodies = []

    def receive(handler, body):
        bodies.append(body)
        handler.begin(200, {"content-length": "0"})

    with serving(receive) as url:
        run([built / "otlp-example"], OTEL_EXPORTER_OTLP_ENDPOINT=url)
    # Protocol buffers merge when they are joined.
    sent = b"".join(bodies)
    resources = ExportTraceServiceRequest.FromString(sent).resource_spans
    think, analyze, agent = (
        span for resource in resources for scope in resource.scope_spans for span in scope.spans
    )

    attributes = {entry.key: entry.value.string_value for entry in think.attributes}
    assert (think.name, think.kind, think.parent_span_id) == (
        "execute_tool think",
        think.SPAN_KIND_INTERNAL,
        agent.span_id,
    )
    assert {key: value for key, value in attributes.items() if key.startswith("gen_ai.")} == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "think",
        "gen_ai.tool.type": "function",
        "gen_ai.agent.name": "support",
        "gen_ai.conversation.id": "ticket-7",
    }
    assert analyze.status.code == analyze.status.STATUS_CODE_ERROR
    assert b"private" not in sent and b"Plan" not in sent


def test_the_support_agent_lasts(built):
    printed = run([built / "examples" / "support_agent"])
    for words in ["after ContextFull", "after Provider", "Some(Verdict { is_settled: true })"]:
        assert words in printed
    sizes = re.findall(r"request (\d+) B, save (\d+) B, memory (\d+) kB", printed)
    # The first was taken in another format.
    for halfway, at_the_end in zip(sizes[1], sizes[3], strict=True):
        assert int(at_the_end) < 1.02 * int(halfway), printed


MCP_SERVER = """
from mcp.server import MCPServer

server = MCPServer("shop")

@server.tool(name="orders.pay")
def pay(cents: int) -> str:
    return f"paid {cents}"

server.run()
"""


@pytest.mark.parametrize(
    ("arguments", "words"), [('{"cents": 5}', "paid 5"), ('{"dollars": 5}', "Bad arguments")]
)
def test_tools_come_from_the_official_mcp_server(built, arguments, words):
    printed = run(
        [built / "examples" / "mcp_tools", "orders_pay", arguments, sys.executable, "-c", MCP_SERVER]
    )
    assert '["think", "analyze", "orders_pay"]' in printed and words in printed
