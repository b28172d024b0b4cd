"""The gateway in front of a scripted server with the Responses API."""

import json
import subprocess
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import openai
import pytest
from loopback import serving

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
USAGE = {
    "input_tokens": 10,
    "output_tokens": 5,
    "total_tokens": 15,
    "input_tokens_details": {"cached_tokens": 2},
}
WAIT = 30


def call(name, number, **arguments):
    ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
    return {"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)}


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def response(items):
    return {"id": "resp_up", "object": "response", "status": "completed", "output": items, "usage": USAGE}


def events(items):
    yield {"type": "response.created", "response": response([]) | {"status": "in_progress", "usage": None}}
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ["content", "arguments"] if key in item}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        if item["type"] == "function_call":
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
        for part in item.get("content", []):
            yield {
                "type": "response.content_part.added",
                **place,
                "content_index": 0,
                "part": part | {"text": ""},
            }
            for letter in part["text"]:
                yield {"type": "response.output_text.delta", **place, "content_index": 0, "delta": letter}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response(items)}


@pytest.fixture
def start(binary):
    """`script(request, turn)` gives a turn's items. `shape` may change or hold up its events."""
    with ExitStack() as stack:

        def start(script, shape=lambda events: events):
            requests, hung_up = [], threading.Event()

            def answer(handler, body):
                requests.append(request := json.loads(body))
                items = script(request, len(requests) - 1)
                if isinstance(items, int):
                    handler.begin(items, {"retry-after": "7"})
                    handler.wfile.write(
                        b'{"error": {"message": "Slow down.", "code": "rate_limit_exceeded"}}'
                    )
                elif request.get("stream"):
                    handler.begin(200, {"content-type": "text/event-stream"})
                    try:
                        for event in shape(events(items)):
                            handler.wfile.write(
                                f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
                            )
                    except ConnectionError:
                        hung_up.set()
                else:
                    handler.begin(200, {"content-type": "application/json"})
                    handler.wfile.write(json.dumps(response(items)).encode())

            command = [
                binary,
                "serve",
                "--listen",
                "127.0.0.1:0",
                "--upstream",
                stack.enter_context(serving(answer)),
            ]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            url = process.stderr.readline().split()[-1]
            client = openai.OpenAI(base_url=url, api_key="key", max_retries=0, timeout=WAIT)
            return SimpleNamespace(
                url=url, responses=client.responses, requests=requests, process=process, hung_up=hung_up
            )

        yield start
