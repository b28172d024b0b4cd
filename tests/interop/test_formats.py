"""Validates every format against its provider's own SDK types, offline."""

import copy
import json
import subprocess
from collections.abc import Iterator

import anthropic
import botocore.session
import botocore.validate
import jsonschema
import mcp.types
import pydantic
import pytest
from google.genai import types as gemini
from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam
from openai.types.responses import FunctionToolParam, ResponseInputItemParam

FORMATS = [
    *(f"{api}{mode}" for api in ["openai-chat", "openai-responses", "anthropic"] for mode in ["", "-strict"]),
    *["gemini", "bedrock", "mcp", "deepseek", "gemini-chat"],
]


@pytest.fixture(scope="module")
def formats(built):
    return json.loads(subprocess.check_output([built / "examples/provider_formats"]))


def drained(value):
    """pydantic validates an `Iterable` only as it is read."""
    if isinstance(value, dict):
        return {key: drained(item) for key, item in value.items()}
    return [drained(item) for item in value] if isinstance(value, list | Iterator) else value


def check_typed(kind, values):
    adapter = pydantic.TypeAdapter(list[kind])
    # Unknown keys are dropped, and so show as a difference.
    assert drained(adapter.validate_python(values)) == values


def nodes(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for child in inner + ([schema["items"]] if "items" in schema else []):
        yield from nodes(child)


def schemas(tools):
    for tool in tools[0].get("functionDeclarations", tools):
        tool = tool.get("function", tool.get("toolSpec", tool))
        schema = tool.get("parameters", tool.get("input_schema", tool.get("inputSchema", {})))
        yield schema.get("json", schema)


def validate(name, tools, turns):
    if name == "deepseek":
        for turn in turns:
            assert turn.get("role") != "assistant" or turn.pop("reasoning_content") == ""
    if name.startswith("openai-chat") or name in ("deepseek", "gemini-chat"):
        check_typed(ChatCompletionFunctionToolParam, tools)
        check_typed(ChatCompletionMessageParam, turns)
    elif name.startswith("openai-responses"):
        check_typed(FunctionToolParam, tools)
        check_typed(ResponseInputItemParam, turns)
    elif name.startswith("anthropic"):
        check_typed(anthropic.types.ToolParam, tools)
        check_typed(anthropic.types.MessageParam, turns)
    elif name == "gemini":
        gemini.GenerateContentConfig(tools=[gemini.Tool.model_validate(tool) for tool in tools])
        for turn in turns:
            gemini.Content.model_validate(turn)
    elif name == "bedrock":
        converse = (
            botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse")
        )
        request = {"modelId": "m", "messages": turns, "toolConfig": {"tools": tools}}
        botocore.validate.validate_parameters(request, converse.input_shape)
    else:
        for tool in tools:
            assert mcp.types.Tool.model_validate(tool).model_dump(by_alias=True, exclude_unset=True) == tool

    for schema in schemas(tools):
        jsonschema.Draft202012Validator.check_schema(schema)
        for node in nodes(schema):
            assert not {"$ref", "$defs", "$schema", "oneOf", "const"} & node.keys()
            if name == "gemini":
                assert "additionalProperties" not in node
            if name == "anthropic-strict":
                assert not {"minimum", "maximum", "maxItems"} & node.keys()
                assert node.get("type") != "object" or node.get("additionalProperties") is False
        if name.startswith("openai") and name.endswith("strict"):
            # The SDK's own rewrite for strict mode finds nothing left to do.
            again = copy.deepcopy(schema)
            assert _ensure_strict_json_schema(again, path=(), root=again) == schema


def test_every_format_is_covered(formats):
    assert list(formats) == FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_the_sdk_takes_the_definitions_and_turns(formats, name):
    assert len(list(schemas(formats[name]["tools"]))) == 4
    validate(name, **copy.deepcopy(formats[name]))


BREAKS = [
    *((name, '"name": "book"', '"nmae": "book"') for name in FORMATS),
    *((name, '"type": "array"', '"type": "list"') for name in FORMATS),
    *((name, '"role": ', '"speaker": ') for name in FORMATS if name != "mcp"),
    *((name, ', "additionalProperties": false', "") for name in FORMATS if name.endswith("strict")),
    ("gemini", '"nullable": true', '"nullable": true, "const": 1'),
]


@pytest.mark.filterwarnings("ignore:list is not a valid Type")
@pytest.mark.parametrize(("name", "good", "bad"), BREAKS)
def test_a_broken_definition_fails(formats, name, good, bad):
    text = json.dumps(formats[name])
    assert good in text
    refusals = (
        AssertionError,
        pydantic.ValidationError,
        jsonschema.SchemaError,
        botocore.exceptions.ParamValidationError,
    )
    with pytest.raises(refusals):
        validate(name, **json.loads(text.replace(good, bad)))


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "gemini"])
def test_a_nested_schema_keeps_its_meaning(formats, name):
    is_valid = jsonschema.Draft202012Validator(list(schemas(formats[name]["tools"]))[2]).is_valid
    booking = {
        "passengers": [{"title": None, "name": "Ada"}],
        "cabin": None,
        "payment": {"method": "voucher", "code": "X"},
        "bags": 1,
    }
    assert is_valid(booking) and is_valid(booking | {"cabin": "business"})
    for wrong in [
        {"cabin": "first"},
        {"bags": None},
        {"payment": {"method": "card", "code": "X"}},
        {"passengers": [{}]},
    ]:
        assert not is_valid(booking | wrong)
