import json
import subprocess

import jsonschema
import pytest
import yaml
from conftest import BINARY, ROOT, SMALL

FILES = sorted([*ROOT.glob("scenarios/**/*.yaml"), *ROOT.glob("topologies/*.yaml")])


@pytest.fixture(scope="module")
def schema():
    return json.loads(subprocess.run([BINARY, "schema"], capture_output=True, check=True).stdout)


def is_valid(schema, text):
    # JSON's keys are strings, and YAML's need not be.
    return jsonschema.Draft7Validator(schema).is_valid(json.loads(json.dumps(yaml.safe_load(text))))


def test_it_is_a_schema(schema):
    jsonschema.Draft7Validator.check_schema(schema)


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_the_bundled_files_pass(schema, file):
    assert is_valid(schema, file.read_text(encoding="utf-8"))


@pytest.mark.parametrize("more, is_right", [
    ("switch: {pfc: on, ecn: 'off', at: {spine*: {pfc: {watchdog: 1ms}}}}", True),
    ("transport: {kind: MetaRoCE, sack_resend: off, cc: {gamma: 2}}", True),
    ("transport: uet\ndesigns: {a: {transport: {reorder_time: 1us}}, b: {stop: null}}", True),
    ("designs: {a: {jobs: {copy: {flows: {0: {size: 1kB}}}}}}", True),
    ("x-link: {any: thing}\nstop: never\ncharts: [bars]", True),
    ("swich: {}", False),
    ("switch: {pfc: {alfa: 1}}", False),
    ("switch: {latency: 5}", False),
    ("switch: {buffer: large}", False),
    ("transport: roce", False),
    ("transport: {kind: roce}", False),
    ("transport: {paths: 4}", False),
    ("transport: {kind: RoCEv2, paths: 4}", False),
    ("transport: {kind: metaroce, cc: dcqcn}", False),
    ("transport: {qps: 0}", False),
    ("faults: {f: {kind: down, where: leaf0, factor: 0.5}}", False),
    ("designs: {a: {transport: {qsp: 2}}}", False),
    ("designs: {a: {seed: 2}}", False),
    ("sweep: {transport.qps: 2}", False),
    ("sweep: {transprt.qps: [2]}", False),
    ("expect: [{metric: status, iss: ok}]", False),
])
def test_it_agrees_with_the_reader(schema, workspace, more, is_right):
    assert is_valid(schema, SMALL + more) == is_right
    assert (workspace.fabricsim("check", workspace.write(SMALL + more)).returncode == 0) == is_right


@pytest.mark.parametrize("text", ["kind: fat-tree\nleaves: 4", "kind: torus", "topology: one-switch", "[]"])
def test_other_files_do_not_pass(schema, text):
    assert not is_valid(schema, text)


def test_keys_have_what_an_editor_shows(schema):
    name = schema["else"]["properties"]["fidelity"]["$ref"].split("/")[-1]
    fidelity = schema["definitions"][name]
    assert fidelity["description"].startswith("Simulate every packet")
    assert fidelity["default"] == "auto"
    assert {"enum": ["auto", "packet", "flow", "sampled"]} in fidelity["anyOf"]
