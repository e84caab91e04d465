import subprocess
import sys

import pytest
from conftest import BINARY, LOSSY, SMALL

CASES = {
    "unknown key": (SMALL + "switch: {bufer: 1MB}", "case.yaml:4:10: switch.bufer: unknown key; did you mean 'buffer'"),
    "unknown top key": (SMALL + "swep: {}", "case.yaml:4:1: swep: unknown key; did you mean 'sweep'?"),
    "unknown kind": (SMALL + "transport: roce2", "case.yaml:4:12: transport.kind: unknown kind 'roce2'; did you mean"),
    "another kind's key": (SMALL + "transport: {paths: 4}", "transport.paths: unknown key for rocev2"),
    "missing unit": (SMALL.replace("1us", "1"), "case.yaml:1:100: topology.link.delay: '1' has no unit"),
    "unknown node": (SMALL.replace("host3", "host9"), "case.yaml:3:49: jobs.copy.flows.0.to: unknown node 'host9'"),
    "unreachable": (SMALL.replace("spines: 2", "spines: 0"), "case.yaml:3:31: jobs.copy.flows.0: host3 is unreachable"),
    "broken yaml": (SMALL + "switch: {latency: 0\n", "case.yaml:5:1: this is not valid YAML"),
    "bare glob": (SMALL + "record: {links: *0}", "put text that starts with * in quotes"),
    "fenced": (f"```yaml\n{SMALL}```", "remove Markdown's ``` lines"),
    "duplicate key": (SMALL + "seed: 1\nseed: 2", "case.yaml:5:1: seed: duplicate key"),
    "empty": ("", "case.yaml:1:1: a scenario is a map"),
    "no jobs": (SMALL.splitlines()[0], "jobs: this key is required"),
    "negative": (SMALL.replace("1MB", "-1MB"), "size: -1MB is too small"),
    "rate above 1": (LOSSY.replace("2%", "2"), "case.yaml:10:30: faults.bad.rate: 2 is too large; the most is 100%"),
    "in one design": (LOSSY.replace("metaroce", "{qps: 0}"), "transport.qps: 0 is too small; the least is 1 (in"),
    "no follow-on": (SMALL.replace("host3", "host5") + "designs: {a: {topolgy: {leaves: 3}}}", "mean 'topology'?"),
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


def places_of(done):
    assert done.returncode == 2
    return [line.split(": ")[1:3] for line in done.stderr.splitlines()]


def test_all_errors_come_together_in_order_and_once_each(workspace):
    done = workspace.run(SMALL + """\
  lost: {kind: incast, size: 1MB, receiver: host9}
  odd: {kind: incast, sise: 1MB, start: 5, transport: {qps: 2}}
transport: {mtu: 1}
faults: {f: {kind: down, where: spine7}}
seed: 1
seed: 2
colour: red
designs: {a: {}, b: {transport: irn}, c: {stop: soon}}
sweep: {switch.latency: [1us, -1us], switch.alpha: [1, 2, 4], stop: 1s}
""", "--set", "repeats=0")
    assert places_of(done) == [
        ["--set repeats=0", "repeats"], ["case.yaml:4:45", "jobs.lost.receiver"], ["case.yaml:5:23", "jobs.odd.sise"],
        ["case.yaml:5:41", "jobs.odd.start"], ["case.yaml:6:18", "transport.mtu"], ["case.yaml:7:33", "faults.f.where"],
        ["case.yaml:9:1", "seed"], ["case.yaml:10:1", "colour"], ["case.yaml:11:49", "stop"],
        ["case.yaml:12:31", "switch.latency"], ["case.yaml:12:69", "sweep.stop"]]
    assert done.stderr.count("(in design") == done.stderr.count("(in design 'c')") == 1


def test_errors_in_a_topology_file_come_with_the_scenario_s(workspace):
    (workspace.folder / "net.yaml").write_text("kind: fat-tree\nk: 0\nK: 4\n")
    assert places_of(workspace.run("topology: net.yaml\njobs: {a: {kind: incast}}")) == [
        ["case.yaml:2:8", "jobs.a.size"], ["net.yaml:2:4", "topology.k"], ["net.yaml:3:1", "topology.k"]]


def test_all_bad_expectations_come_together(workspace):
    done = workspace.run(SMALL + "expect: [{metric: a, max: 1}, {metric: bytes}]\ncharts: [{kind: bars, job: b}]")
    assert [key for _, key in places_of(done)] == ["expect.0.metric", "expect.1", "charts.0.job"]


def test_errors_stop_at_a_hundred(workspace):
    lines = workspace.run(SMALL.replace("[{", "[" + "{from: host0, to: host1, size: 0}, " * 500 + "{")).stderr
    assert lines.count("is too small") == 100
    assert lines.endswith("there are more errors than these 100\n")


MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
JOB = "\njobs: {a: {kind: incast, size: 1}}\n"
TOO_MUCH = {
    "file size": (lambda: "#" * (64 * 2**20 + 1), "over 64 MiB, the limit"),
    "values": (lambda: "[" + "1," * 4_000_001 + "]", "over 4000000 values"),
    "brackets": (lambda: "[" * 5_000_000, "nested more than 32 deep"),
    "dashes": (lambda: "- " * 5_000_000, "nested more than 32 deep"),
    "indentation": (lambda: "".join(" " * depth + "a:\n" for depth in range(40)), "nested more than 32 deep"),
    "nested aliases": (lambda: "- &a0 []\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(40)), "nested more than"),
    "dotted key": (lambda: SMALL + "sweep:\n  ? " + "switch." * 100_000 + "x\n  : [1]", "nested more than 32 deep"),
    "aliased lists": (lambda: CASES["alias bomb"][0], "aliases expanded"),
    "aliased text": (lambda: f"- &a {'x' * 1_000_000}\n" + "- *a\n" * 10_000, "aliases expanded"),
    "endless alias": (lambda: "a: &a [*a]", "inside its own anchor"),
    "stray comma": (lambda: ", a", "this is not valid YAML"),
    "nodes": (lambda: "topology: {kind: leaf-spine, leaves: 1e6, spines: 1, hosts_per_leaf: 1e6}" + JOB,
              "the limit is 1000000"),
    "cables": (lambda: "topology: {kind: leaf-spine, leaves: 1e4, spines: 1e4, hosts_per_leaf: 1}" + JOB,
               "more than 4000000 cables"),
    "sweep": (lambda: SMALL + "sweep:\n" + "".join(f"  jobs.{n}.size: [1, 2]\n" for n in range(64)), "100000 runs"),
    "designs": (lambda: SMALL + f"sweep: {{stop: {[f'{n + 1}s' for n in range(60_000)]}}}\ndesigns: {{a: , b: }}",
                "100000 runs"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_what_is_past_a_limit_is_refused_in_little_memory(workspace, name):
    make_text, message = TOO_MUCH[name]
    # A child's peak memory includes that of the process that started it, so a small one starts it.
    done = subprocess.run([sys.executable, "-c", MEASURE, BINARY, "check", workspace.write(make_text())],
                          cwd=workspace.folder, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr[:1000]
    assert int(done.stdout) < 400 * 1024


def test_unknown_places_come_together(workspace):
    done = workspace.run(SMALL.replace("host3", "host9") + "faults: {f: {kind: down, where: spine7}}")
    assert [key for _, key in places_of(done)] == ["jobs.copy.flows.0.to", "faults.f.where"]


def test_a_comma_that_might_be_inside_a_number_is_warned_of(workspace):
    done = workspace.run(SMALL + "sweep: {transport.qps: [1,5]}")
    assert done.returncode == 0
    assert "case.yaml:4:25: sweep.transport.qps: the comma in '1,5' separates two values" in done.stderr
