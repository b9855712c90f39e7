"""Each input of each GE operator takes the numeric types that Graph Engine's catalogue lists."""

import json

import pytest
from test_ge_catalogue import CATALOGUE, type_name

from ge import _native

SIGNED = {"int8", "int16", "int32", "int64"}
UNSIGNED = {f"u{name}" for name in SIGNED}
COMPLEX = {"complex32", "complex64", "complex128"}
FLOATS = {"float16", "bfloat16", "float32", "float64"}
REAL = FLOATS | SIGNED | UNSIGNED
NUMERIC = REAL | COMPLEX | {"bool"}
# A quantised type goes wherever its plain integer does, so it stands here as that.
SHORTHANDS = {
    "IndexNumberType": {"int32", "int64"},
    "SignedDataType": SIGNED,
    "UnsignedDataType": UNSIGNED,
    "IntegerDataType": SIGNED | UNSIGNED,
    "FLOAT": FLOATS - {"float64"},
    "FloatingDataType": FLOATS - {"bfloat16"},
    "ComplexDataType": COMPLEX,
    "QuantifiedType": {"int8", "int16", "int32", "uint8", "uint16"},
    "UnaryDataType": FLOATS | COMPLEX,
    "RealNumberType": REAL,
    "NumberType": REAL | COMPLEX,
    "BasicType": REAL | COMPLEX,
    "OrdinaryType": NUMERIC,
    "ALL": NUMERIC,
}

# Each of these operators says so in its reference entry.
REFUSED = {"FloorDiv": COMPLEX, "Normalize": {"int8"}}


def listed_types(row, port):
    entries = port["dtypes"] or row["type_vars"][port["type_var"]]["dtypes"]
    names = set()
    for entry in entries:
        is_one = entry.startswith("DT_")
        names |= {type_name(entry.replace("DT_Q", "DT_"))} if is_one else SHORTHANDS[entry]
    return names & NUMERIC


@pytest.mark.skipif(CATALOGUE is None, reason="there is no catalogue of GE's prototypes")
def test_inputs_take_every_listed_numeric_type():
    supported = set(_native.built_in_types())
    missing = []
    for row in map(json.loads, CATALOGUE.read_text().splitlines()):
        name = row["name"]
        if name not in supported:
            continue
        definition = _native.find_built_in(name)
        assert name not in REFUSED or "Refuses" in definition.doc
        taken = {port.name: set(port.types) for port in definition.inputs}
        for port in row["inputs"]:
            if port["name"] not in taken:  # A newer form, which test_ge_catalogue.py checks.
                continue
            if lacking := listed_types(row, port) - taken[port["name"]] - REFUSED.get(name, set()):
                missing.append(f"{name}.{port['name']}: {' '.join(sorted(lacking))}")
    assert not missing, "\n".join(missing)
