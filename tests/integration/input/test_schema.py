"""Holds the JSON Schema for editors to the parser."""

import json
import re

import jsonschema
import pytest
import yaml
from product import ROOT

SCHEMA = json.loads((ROOT / "schema/matrix.schema.json").read_text())
PARTS = {"root": SCHEMA, **SCHEMA["definitions"]}
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
IMAGE = {"environment": {"image": "a"}}
STRANGE = "qqqqqqqqqqqqqq"  # like no key, so that the parser lists them all


def choices_of_the_parser(envmatrix, matrix):
    message = envmatrix.run(matrix, "--dry-run").err
    return set(re.split(", | and ", re.search(r"Choose from (.*)\.", message)[1]))


@pytest.mark.parametrize(
    ("part", "matrix"),
    [
        ("root", {**IMAGE, STRANGE: 1}),
        ("environment", {"environment": {STRANGE: 1}}),
        ("build", {"environment": {"build": {STRANGE: 1}}}),
        ("check", {**IMAGE, "checks": {STRANGE: 1}}),
        ("tags", {**IMAGE, "matrix": {"a": {"tags": "a", STRANGE: 1}}}),
        ("releases", {**IMAGE, "matrix": {"a": {"releases": "a", STRANGE: 1}}}),
    ],
)
def test_both_know_the_same_keys(envmatrix, part, matrix):
    assert choices_of_the_parser(envmatrix, matrix) == set(PARTS[part]["properties"])
    assert not VALIDATOR.is_valid(matrix)


@pytest.mark.parametrize("key", ["verdict", "cause", "evidence"])
def test_both_know_the_same_words(envmatrix, key):
    words = choices_of_the_parser(envmatrix, {**IMAGE, "expect": {key: STRANGE}})
    assert words == set(PARTS["expectation"]["properties"][key]["enum"])


@pytest.mark.parametrize("value", ["1", ["1"], {"a": "/1"}, [["1"]], [{"a": "/1"}]], ids=str)
def test_both_take_the_same_shapes(envmatrix, value):
    (envmatrix.folder / "1").mkdir()
    (envmatrix.folder / "a").mkdir()
    places = {
        "root": ["name", "description", "require", "ignore", "timeout"],
        "environment": ["pip", "requirements", "conda", "index", "extra-index", "find-links"],
        "check": ["name", "run", "files", "timeout"],
    }
    places["environment"] += ["channels", "copy", "setup", "scan", "env", "shm", "require"]
    matrices = [{**IMAGE, key: value} for key in places["root"]]
    matrices += [{"environment": {"image": "a", key: value}} for key in places["environment"]]
    matrices += [{**IMAGE, "checks": {"run": "a", key: value}} for key in places["check"]]
    matrices += [{**IMAGE, "matrix": {key: value}} for key in ["n", "include"]]
    for matrix in matrices:
        assert (envmatrix.run(matrix, "--dry-run").code == 0) == VALIDATOR.is_valid(matrix), matrix


@pytest.mark.parametrize("path", sorted(ROOT.glob("matrices/*.yaml")), ids=lambda path: path.name)
def test_the_shipped_matrices_are_valid(path):
    VALIDATOR.validate(yaml.safe_load(path.read_text()))
