import pytest
from conftest import LOSSY, SMALL

CASES = {
    "unknown key": (SMALL + "switch: {bufer: 1MB}", "case.yaml:4:10: switch.bufer: unknown key; did you mean 'buffer'"),
    "unknown top key": (SMALL + "swep: {}", "case.yaml:4:1: swep: unknown key; did you mean 'sweep'?"),
    "unknown kind": (SMALL + "transport: roce2", "case.yaml:4:12: transport.kind: unknown kind 'roce2'; did you mean"),
    "another kind's key": (SMALL + "transport: {paths: 4}", "transport.paths: unknown key for rocev2"),
    "missing unit": (SMALL.replace("1us", "1"), "case.yaml:1:100: topology.link.delay: '1' has no unit"),
    "unknown node": (SMALL.replace("host3", "host9"), "case.yaml:3:49: jobs.copy.flows.0.to: unknown node 'host9'"),
    "unreachable": (SMALL.replace("spines: 2", "spines: 0"), "case.yaml:3:31: jobs.copy.flows.0: host3 is unreachable"),
    "broken yaml": (SMALL + "switch: {latency: 0\n", "case.yaml:5:1: this is not valid YAML"),
    "duplicate key": (SMALL + "seed: 1\nseed: 2", "case.yaml:5:1: seed: duplicate key"),
    "empty": ("", "case.yaml:1:1: a scenario is a map"),
    "no jobs": (SMALL.splitlines()[0], "jobs: this key is required"),
    "negative": (SMALL.replace("1MB", "-1MB"), "size: -1MB is too small"),
    "rate above 1": (LOSSY.replace("2%", "2"), "case.yaml:10:30: faults.bad.rate: 2 is too large; the most is 100%"),
    "in one design": (LOSSY.replace("metaroce", "{qps: 0}"), "transport.qps: 0 is too small; the least is 1 (in"),
    "later version": (SMALL + "version: 2", "version: 2 is too large"),
    "dotted name": (SMALL.replace("copy", "a.b"), "must not be empty or contain a dot"),
    "job cycle": (SMALL.replace("flows, flows", "flows, after: copy, flows"), "waiting for itself"),
    "small buffer": (SMALL + "switch: {buffer: 100kB}", "case.yaml:4:18: switch.buffer: leaf0 needs at least"),
    "thresholds": (SMALL + "switch: {ecn: {kmin: 2MB, kmax: 1MB}}", "switch.ecn.kmin: 2MB is above kmax"),
    "rail count": ("topology: {kind: rail, hosts: 4, rails: 4}\nhost: {nics: 8}\n" + SMALL.split("\n", 1)[1], "8 NICs"),
    "storm on a switch": (SMALL + "faults: {f: {kind: pause-storm, where: leaf0}}", "leaf0 is a switch"),
    "unknown metric": (SMALL + "expect: [{metric: tim_us, max: 1}]", "did you mean 'time_us'?"),
    "unknown status": (SMALL + "expect: [{metric: status, is: okay}]", "unknown status 'okay'"),
    "idle check": (LOSSY + "expect: [{metric: bytes, at: {faults.bad.rate: 7%}, min: 1}]", "matches no run"),
    "idle baseline": (LOSSY + "baseline: {faults.bad.rate: 7%}", "no point of the sweep"),
    "missing topology": ("topology: fat-tre-128\n" + SMALL.split("\n", 1)[1], "did you mean 'fat-tree-128'?"),
    "alias bomb": ("a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
        f"{name}: &{name} [{', '.join([f'*{inner}'] * 9)}]\n" for inner, name in zip("abcdefghi", "bcdefghij")),
        "aliases expanded"),
}


@pytest.mark.parametrize("name", CASES)
def test_bad_input_gets_one_message_and_nothing_is_written(workspace, name):
    text, message = CASES[name]
    done = workspace.run(text)
    assert done.returncode == 2
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert done.stdout == ""
    assert not (workspace.folder / "results").exists()


@pytest.mark.parametrize("options, message", [
    (["--set", "transport.qsp=2"], "--set transport.qsp=2: transport.qsp: unknown key for rocev2; did you mean 'qps'?"),
    (["--set", "seed"], "write KEY=VALUE"),
    (["--design", "MetaRoC"], "did you mean 'MetaRoCE'?"),
    (["-o", "case.yaml/inside"], "cannot write to the output folder"),
    (["-j", "0"], "--jobs"),
])
def test_bad_options(workspace, options, message):
    done = workspace.run(LOSSY, *options)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_missing_file_is_named(workspace):
    done = workspace.fabricsim("check", "absent.yaml")
    assert (done.returncode, "absent.yaml: cannot read" in done.stderr) == (2, True)


def test_bad_input_leaves_earlier_results_alone(workspace):
    workspace.run(SMALL)
    before = workspace.rows()
    assert workspace.run(SMALL + "oops: 1").returncode == 2
    assert workspace.rows() == before
