"""Drives the gateway with the official openai SDK, in front of a scripted upstream."""

import signal
import subprocess
import threading

import openai
import pydantic
import pytest
from scripted_upstream import REASONING, WAIT, call, message

ASK = {"model": "m", "input": "Hi", "tools": [{"type": "think"}]}
LOOKUP = {"type": "function", "name": "lookup", "parameters": {"type": "object"}}


def whole(gateway, **fields):
    return gateway.responses.create(**ASK | fields)


def streamed(gateway, **fields):
    """Goes through the SDK's stream helper, which checks indexes and ids as it rebuilds the response."""
    with gateway.responses.stream(**ASK | fields) as stream:
        seen = list(stream)
        final = stream.get_final_response()
    kinds = [event.type for event in seen]
    assert kinds[0] == "response.created" and kinds[-1] == "response.completed"
    assert kinds.count("response.created") == kinds.count("response.completed") == 1
    assert [event.sequence_number for event in seen] == list(range(len(seen)))
    assert seen[0].response.id == final.id
    for stage in ["added", "done"]:
        items = [
            (event.output_index, event.item.id)
            for event in seen
            if event.type == f"response.output_item.{stage}"
        ]
        assert items == [(index, item.id) for index, item in enumerate(final.output)]
    assert (
        "".join(event.delta for event in seen if event.type == "response.output_text.delta")
        == final.output_text
    )
    arguments = [event.delta for event in seen if event.type == "response.function_call_arguments.delta"]
    assert arguments == [item.arguments for item in final.output if item.type == "function_call"]
    return final


both_ways = pytest.mark.parametrize("ask", [whole, streamed])


def think_then_answer(_, turn):
    return [[REASONING, call("think", 1, thought="Hm.")], [message("Done.")]][turn]


@both_ways
def test_think_then_answer(start, ask):
    gateway = start(think_then_answer)
    answer = ask(gateway)
    assert [item.type for item in answer.output] == ["reasoning", "mcp_call", "message"]
    assert (answer.output[1].name, answer.output_text) == ("think", "Done.")
    assert (answer.usage.total_tokens, answer.usage.input_tokens_details.cached_tokens) == (30, 4)
    result = {"type": "function_call_output", "call_id": "call_1", "output": '{"thought":"Hm."}'}
    assert gateway.requests[1]["input"][1:] == [REASONING, call("think", 1, thought="Hm."), result]


def test_an_upstream_that_sends_no_indexes_still_gives_a_well_formed_stream(start):
    def without_indexes(events):
        return (
            {key: value for key, value in event.items() if not key.endswith("_index")} for event in events
        )

    assert streamed(start(think_then_answer, without_indexes)).output_text == "Done."


def test_an_upstream_that_gives_a_call_the_index_of_an_open_message(start):
    def like_ollama(events):
        *streamed, closing = events
        if len(closing["response"]["output"]) == 1:
            return [*streamed, closing]
        del closing["response"]["output"][0]
        kept = [event for event in streamed if event.get("item") != message("So.")]
        return [event | {"output_index": 0} for event in kept] + [closing]

    turns = [[message("So."), call("think", 1, thought="Hm.")], [message("Done.") | {"id": "msg_2"}]]
    gateway = start(lambda _, turn: turns[turn], like_ollama)
    assert [item.type for item in streamed(gateway).output] == ["message", "mcp_call", "message"]
    assert gateway.requests[1]["input"][1] == message("So.") | {"phase": "commentary"}


@pytest.mark.parametrize("draft", ["Let me think.", '{"value": 1}'])
@pytest.mark.parametrize("stream", [False, True])
def test_text_beside_a_step_is_not_parsed_as_the_answer(start, draft, stream):
    class Answer(pydantic.BaseModel):
        value: int

    turns = [[message(draft), call("think", 1, thought="Hm.")], [message('{"value": 42}') | {"id": "msg_2"}]]
    responses = start(lambda _, turn: turns[turn]).responses
    if stream:
        with responses.stream(**ASK, text_format=Answer) as events:
            parsed = events.get_final_response()
    else:
        parsed = responses.parse(**ASK, text_format=Answer)
    assert parsed.output_parsed == Answer(value=42)


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_error_in_mid_stream_keeps_its_code(start, is_nested):
    error = {"code": "context_length_exceeded", "message": "Too long."}
    event = {"type": "error"} | ({"error": error} if is_nested else error)
    with pytest.raises(openai.APIError, match="Too long.") as raised:
        streamed(start(think_then_answer, lambda events: [next(events), event]))
    assert raised.value.code == "context_length_exceeded"


@both_ways
def test_a_mixed_turn_and_its_follow_up(start, ask):
    mixed = [call("think", 1, thought="Look."), call("lookup", 2, id=7)]
    gateway = start(lambda _, turn: [mixed, [message("Done.")]][turn])
    tools = [{"type": "reasoning_tools", "analyze": False}, LOOKUP]
    first = ask(gateway, tools=tools)
    assert [(item.type, item.name) for item in first.output] == [
        ("mcp_call", "think"),
        ("function_call", "lookup"),
    ]

    result = {"type": "function_call_output", "call_id": first.output[1].call_id, "output": "found"}
    assert (
        ask(
            gateway, tools=tools, input=[{"role": "user", "content": "Hi"}, *first.output, result]
        ).output_text
        == "Done."
    )
    replayed = gateway.requests[1]["input"][1:]
    assert replayed[0] == mixed[0]
    noted = "Noted. Nothing is done yet."
    assert replayed[2] == {"type": "function_call_output", "call_id": "call_1", "output": noted}
    assert [item["call_id"] for item in replayed] == ["call_1", "call_2", "call_1", "call_2"]

    with pytest.raises(openai.BadRequestError, match="previous_response_id"):
        ask(gateway, previous_response_id=first.id)


@both_ways
def test_an_endless_thinker_is_made_to_answer(start, ask):
    def script(request, turn):
        return [
            message("Done.")
            if request.get("tool_choice") == "none"
            else call("think", 1, thought=f"No. {turn}")
        ]

    gateway = start(script)
    assert (ask(gateway).output_text, len(gateway.requests)) == ("Done.", 12)


@both_ways
def test_a_thinker_that_will_not_answer_is_an_error(start, ask):
    gateway = start(lambda _, turn: [call("think", turn, thought="Same.")])
    with pytest.raises(openai.APIError, match="repeating a thought"):
        ask(gateway)
    assert len(gateway.requests) == 4


@both_ways
def test_an_upstream_429_keeps_its_status_and_delay(start, ask):
    with pytest.raises(openai.RateLimitError) as raised:
        ask(start(lambda *_: 429))
    assert (raised.value.code, raised.value.response.headers["retry-after"]) == ("rate_limit_exceeded", "7")


def test_an_upstream_that_dies_in_mid_stream(start):
    def dying(events):
        for event in events:
            yield event
            if event.get("delta") == "o":
                return

    text = ""
    with pytest.raises(openai.APIError, match="ended before"):
        for event in whole(start(think_then_answer, dying), stream=True):
            text += getattr(event, "delta", "")
    assert text == "Do"


def test_text_arrives_as_it_comes_and_sigterm_lets_the_request_finish(start):
    has_arrived, waits = threading.Event(), []

    def held_up(events):
        for event in events:
            yield event
            if event.get("delta") == "D":
                waits.append(has_arrived.wait(WAIT))

    gateway = start(think_then_answer, held_up)
    for event in whole(gateway, stream=True):
        if getattr(event, "delta", None) == "D":
            gateway.process.send_signal(signal.SIGTERM)
            with pytest.raises(subprocess.TimeoutExpired):
                gateway.process.wait(0.3)
            has_arrived.set()
    assert (waits, event.response.output_text) == ([True], "Done.")
    assert gateway.process.wait(WAIT) == 0


def test_a_client_that_leaves_a_stream_cancels_the_work(start):
    def slow(events):
        yield from list(events)[:2]
        for _ in range(WAIT * 20):
            yield {"type": "response.in_progress", "response": {}}
            threading.Event().wait(0.05)

    gateway = start(think_then_answer, slow)
    with whole(gateway, stream=True) as stream:
        next(stream)
    assert gateway.hung_up.wait(WAIT) and len(gateway.requests) == 1


def test_a_client_that_gives_up_waiting_cancels_the_work(start):
    has_left = threading.Event()

    def script(_, turn):
        has_left.wait(WAIT)
        return [call("think", turn, thought=f"No. {turn}")]

    gateway = start(script)
    with pytest.raises(openai.APITimeoutError):
        whole(gateway, timeout=1)
    gateway.process.send_signal(signal.SIGTERM)
    # With the request still in flight, the gateway would wait for the upstream.
    assert gateway.process.wait(WAIT / 2) == 0
    has_left.set()
    assert len(gateway.requests) == 1
