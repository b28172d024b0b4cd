"""Validates whole requests of a conversation against each provider's SDK types, offline.

The Rust tests hold the snapshots to what `Conversation::request` gives.
"""

import copy
import functools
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


adapter_for = functools.cache(pydantic.TypeAdapter)
CONVERSE = botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")


def check_typed(kind, request):
    adapter = adapter_for(kind)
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
        # The SDK has these settings at the top.
        gemini.GenerateContentConfig.model_validate(request.pop("generationConfig", {}) | request)
    else:
        botocore.validate.validate_parameters(request | {"modelId": "m"}, CONVERSE.input_shape)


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


def schema_in(name, request):
    if name == "bedrock":
        return json.loads(request["outputConfig"]["textFormat"]["structure"]["jsonSchema"]["schema"])
    path = {
        "openai-chat": ["response_format", "json_schema", "schema"],
        "openai-responses": ["text", "format", "schema"],
        "anthropic": ["output_config", "format", "schema"],
        "gemini": ["generationConfig", "responseJsonSchema"],
    }
    return functools.reduce(dict.get, path[name], request)


def subschemas(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]:
        yield from subschemas(inner)


@pytest.mark.parametrize(("name", "request_body"), [pair for pair in REQUESTS if "Your steps" in str(pair)])
def test_a_guided_schema_keeps_to_what_its_provider_documents(name, request_body):
    root = schema_in(name, request_body)
    assert root["type"] == "object" and "step" in root["required"]
    refused = {"const", "oneOf", "allOf", "$ref", "$schema"}
    if name in {"anthropic", "bedrock"}:
        refused |= {"maxLength", "minimum", "maximum"}
    for schema in subschemas(root):
        assert not refused & schema.keys()
        assert ("anyOf" in schema) != ("type" in schema)
        if schema.get("type") == "object":
            assert schema["additionalProperties"] is False
            assert schema["required"] == list(schema["properties"]) == sorted(schema["properties"])


def test_the_sdks_take_histories_that_were_trimmed_and_moved(built):
    """The Rust tests leave these requests behind."""
    files = list((built.parent / "tmp").glob("moved_*.jsonl"))
    assert any(path.name == "moved_at_random.jsonl" for path in files)
    for line in {line for path in files for line in path.read_text().splitlines()}:
        validate(*json.loads(line))
