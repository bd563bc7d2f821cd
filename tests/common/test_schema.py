import pytest
from jsonschema import Draft202012Validator

from bot.common.schema import repair_schema
from tests.fakes.model_rules import schema_problem
from tools.calculator import calculator

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def taking(required=(), /, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@pytest.mark.parametrize(
    ("schema", "call"),
    [
        (taking(size={"type": "array", "prefixItems": [TEXT, NUMBER]}), {"size": ["cm", 2]}),
        (taking(size={"type": "array", "items": [NUMBER, NUMBER]}), {"size": [1, 2]}),
        (taking(row={"type": "array", "prefixItems": [{"type": "array"}], "items": TEXT}), {"row": [[1]]}),
        (taking(tags={"type": ["array", "null"]}), {"tags": [1, "a"]}),
        (taking(rows={"anyOf": [{"type": "array", "items": {"type": "array"}}, TEXT]}), {"rows": [[1]]}),
        (taking(at={"$ref": "#/$defs/At"}) | {"$defs": {"At": {"type": "array"}}}, {"at": [1]}),
        (
            taking(id=TEXT, slug=TEXT) | {"anyOf": [{"required": ["id"]}, {"required": ["slug"]}]},
            {"slug": "a"},
        ),
        ({"oneOf": [taking(["by"], by=TEXT), taking(["by"], by=NUMBER)]}, {"by": 3}),
        ({"allOf": [taking(["a"], a=TEXT), taking(b=TEXT)], "not": {"required": ["c"]}}, {"a": "x"}),
        ({"$ref": "#/$defs/Top", "$defs": {"Top": taking(["a"], a=TEXT)}}, {"a": "x"}),
        ({}, {}),
    ],
)
def test_a_refused_schema_is_repaired_and_still_allows_its_calls(schema, call):
    repaired = repair_schema(schema)
    assert schema_problem(schema) and not schema_problem(repaired)
    assert call.keys() <= repaired["properties"].keys()
    Draft202012Validator(repaired).validate(call)


def test_only_what_every_alternative_requires_is_required():
    choices = [taking(["repo", "id"], repo=TEXT, id=NUMBER), taking(["repo", "tag"], repo=TEXT, tag=TEXT)]
    assert repair_schema({"anyOf": choices}) == taking(["repo"], repo=TEXT, id=NUMBER, tag=TEXT)


def test_a_sound_schema_is_unchanged():
    odd_names = taking(["items"], items=TEXT, type={"enum": ["array"]}, anyOf=TEXT, required=TEXT)
    for schema in (odd_names, calculator.schema.parameters):
        assert str(repair_schema(schema)) == str(schema)
