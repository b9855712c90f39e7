"""GE operators' prototypes against the catalogue of Graph Engine's, where there is one."""

import difflib
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
CATALOGUES = [folder / "shared/reference/operators.jsonl" for folder in (ROOT, *ROOT.parents)]
CATALOGUE = next((path for path in CATALOGUES if path.exists()), None)
OUR_OWN_OPERATORS = {"Formula", "ConstLike"}
TYPE_NAMES = {"float": "float32", "double": "float64", "bf16": "bfloat16", "undefined": None}

INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
COMPLEX = {"complex32", "complex64", "complex128"}
REALS = INTEGERS | {"float16", "bfloat16", "float32", "float64"}
# What the catalogue's shorthands stand for, but for quantised types, strings and handles.
SHORTHANDS = {
    "IndexNumberType": {"int32", "int64"},
    "SignedDataType": {name for name in INTEGERS if name[0] == "i"},
    "UnsignedDataType": {name for name in INTEGERS if name[0] == "u"},
    "IntegerDataType": INTEGERS,
    "FLOAT": {"float16", "bfloat16", "float32"},
    "FloatingDataType": {"float16", "float32", "float64"},
    "ComplexDataType": COMPLEX,
    "UnaryDataType": REALS - INTEGERS | COMPLEX,
    "RealNumberType": REALS,
    "NumberType": REALS | COMPLEX,
    "BasicType": REALS | COMPLEX,
    "OrdinaryType": REALS | COMPLEX | {"bool"},
    "ALL": REALS | COMPLEX | {"bool"},
}


@pytest.fixture(scope="module")
def ours():
    listing = json.loads(subprocess.check_output(["foothill", "ops", "--json"]))
    return {row["name"]: row for row in listing if row["domain"] == "ge"}


@pytest.fixture(scope="module")
def theirs():
    if CATALOGUE is None:
        pytest.skip("there is no catalogue of GE's prototypes")
    return {row["name"]: row for row in map(json.loads, CATALOGUE.read_text().splitlines())}


def newer_forms():
    """For each operator in the manual's table, the ports and attributes that differ."""
    table = (ROOT / "docs/operators.md").read_text().partition("## Newer forms")[2]
    rows = re.findall(r"^\| (`[^|]+)\|([^|]+)\|[^|]+\|$", table, re.MULTILINE)
    return {
        name: set(re.findall(r"`(\w+)`", parts))
        for names, parts in rows
        for name in re.findall(r"`(\w+)`", names)
    }


def type_name(enumerator):
    name = enumerator.removeprefix("DT_").lower()
    return TYPE_NAMES.get(name, name)


def default_of(attribute):
    value = attribute.get("default")
    if value is not None and attribute["type"] == "Type":
        return type_name(value)
    if value is not None and attribute["type"] in ("Float", "ListFloat"):
        return str(np.float32(value))
    return json.dumps(value) if value is not None else None


def clauses(inputs, outputs, attributes, subgraphs):
    """A prototype as a list of tuples, each of which starts with a name."""
    return [
        *((port["name"], "input", port["kind"]) for port in inputs),
        *((port["name"], "output", port["kind"]) for port in outputs),
        *((a["name"], a["type"], bool(a.get("required")), default_of(a)) for a in attributes),
        *((port["name"], "subgraph", port["kind"]) for port in subgraphs),
    ]


def differences(row, reference):
    """The clauses that only one of the two has, or that they have in different places."""
    old = clauses(*(reference[key] for key in ("inputs", "outputs", "attrs", "subgraphs")))
    new = clauses(*(row[key] for key in ("inputs", "outputs", "attributes", "subgraphs")))
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [
        clause
        for change, i, j, k, m in changes
        if change != "equal"
        for clause in (*old[i:j], *new[k:m])
    ]


def test_every_operator_is_in_the_catalogue(ours, theirs):
    assert ours.keys() - theirs.keys() == OUR_OWN_OPERATORS


def test_headers_match_the_catalogue(ours, theirs):
    known = [name for name in ours.keys() & theirs.keys() if theirs[name]["header"]]
    assert {name: ours[name]["header"] for name in known} == {
        name: theirs[name]["header"] for name in known
    }


def test_prototypes_match_the_catalogue_but_for_the_newer_forms(ours, theirs):
    listed = newer_forms()
    assert listed.keys() <= ours.keys()
    found = {name: differences(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()}
    wrong = {
        name: changed
        for name, changed in found.items()
        if {clause[0] for clause in changed} != listed.get(name, set())
    }
    assert not wrong, "list each newer form in docs/operators.md: | `Op` | `port`, `attr` | how |"


def test_inputs_take_every_listed_type_unless_the_entry_refuses_it(ours, theirs):
    missing = {}
    for name in ours.keys() & theirs.keys():
        taken = {port["name"]: set(port["dtypes"]) for port in ours[name]["inputs"]}
        refusals = ours[name]["doc"].partition("Refuses")[2]
        for port in theirs[name]["inputs"]:
            listed = [SHORTHANDS.get(item, {type_name(item)}) for item in port["dtypes"]]
            wanted = set().union(*listed) & SHORTHANDS["ALL"]
            lacking = wanted - taken.get(port["name"], wanted)
            if lacking := {kind for kind in lacking if kind.rstrip("123468") not in refusals}:
                missing[name, port["name"]] = sorted(lacking)
    assert not missing


def test_no_operator_of_the_first_two_tiers_is_missing(ours, theirs):
    wanted = [row for row in theirs.values() if row["tier"] <= 2 and row["family"] != "collective"]
    missing = {}
    for row in wanted:
        if row["name"] not in ours:
            missing.setdefault(row["family"], []).append(row["name"])
    assert not missing, json.dumps(missing)
