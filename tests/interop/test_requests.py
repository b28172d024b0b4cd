"""Validates whole requests of a conversation against each provider's SDK types, offline.

The Rust tests hold the snapshots to what `Conversation::request` gives.
"""

import copy
import json
from pathlib import Path

import botocore.session
import botocore.validate
import pydantic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai import types as gemini
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from test_formats import drained

SNAPSHOTS = sorted((Path(__file__).parents[1] / "it").glob("**/*__*requests.snap"))
REQUESTS = [
    json.loads(line) for path in SNAPSHOTS for line in path.read_text().splitlines() if line.startswith("[")
]


def check_typed(kind, request):
    adapter = pydantic.TypeAdapter(kind)
    # Unknown keys are dropped, and so show as a difference.
    assert drained(adapter.validate_python(request)) == request


def validate(name, request):
    request = copy.deepcopy(request)
    if name == "openai-chat":
        for message in request["messages"]:
            # The scripted model's own field, which must come back.
            message.pop("odd", None)
        check_typed(CompletionCreateParamsNonStreaming, request | {"model": "m"})
    elif name == "openai-responses":
        check_typed(ResponseCreateParamsNonStreaming, request | {"model": "m"})
    elif name == "anthropic":
        check_typed(MessageCreateParamsNonStreaming, request | {"model": "m", "max_tokens": 1})
    elif name == "gemini":
        for content in request.pop("contents"):
            gemini.Content.model_validate_json(json.dumps(content))
        gemini.GenerateContentConfig.model_validate(request)
    else:
        service = botocore.session.get_session().get_service_model("bedrock-runtime")
        shape = service.operation_model("Converse").input_shape
        botocore.validate.validate_parameters(request | {"modelId": "m"}, shape)


def test_every_form_is_covered():
    assert {name for name, _ in REQUESTS} == {
        "openai-chat",
        "openai-responses",
        "anthropic",
        "gemini",
        "bedrock",
    }


@pytest.mark.parametrize(("name", "request_body"), REQUESTS)
def test_the_sdk_takes_the_request_and_no_broken_one(name, request_body):
    validate(name, request_body)
    for key in request_body:
        broken = {("x" if own == key else own): value for own, value in request_body.items()}
        refusals = (AssertionError, KeyError, pydantic.ValidationError, botocore.exceptions.BotoCoreError)
        with pytest.raises(refusals):
            validate(name, broken)
