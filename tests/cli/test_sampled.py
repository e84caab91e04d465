"""Sampled fidelity as the user sees it, and what `auto` chooses."""

import json
import re

import pytest

RING = """\
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, link: {rate: 25Gbps}}
jobs: {ring: {kind: all-reduce, size: 1MiB, iterations: 150, placement: spread}}
switch: {ecn: {kmin: 20kB, kmax: 200kB}}
fidelity: sampled
"""
LARGE = """\
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4}
jobs: {a: {kind: all-reduce, size: 1GiB, iterations: 500}}
"""


def test_it_fills_the_columns_of_packets_and_states_its_error(workspace):
    workspace.run(RING + "sweep: {fidelity: [packet, sampled]}")
    packet, sampled = workspace.rows()
    assert {column for column in sampled if sampled[column]} - {"time_error"} == {
        column for column in packet if packet[column]}
    assert (packet["time_error"], sampled["fidelity"]) == ("", "sampled")
    assert 0 < float(sampled["time_error"]) < 0.03


def test_the_table_gives_the_error_of_one_seed_and_the_share_played(workspace):
    done = workspace.run(RING)
    share = json.loads((workspace.results / "run.json").read_text())["runs"][0]["share_played"]
    assert f"played {share:.{1 if share < 0.1 else 0}%} of the packets" in done.stdout
    assert "+/-" in done.stdout and f" {float(workspace.rows()[0]['time_error']):.1%} " in done.stdout


def test_the_report_says_that_it_was_sampled(workspace):
    workspace.run(RING)
    assert workspace.fabricsim("report", workspace.results).returncode == 0
    assert "Sampled fidelity plays some" in (workspace.results / "report.md").read_text(encoding="utf-8")


def test_a_sample_too_short_for_the_counters_is_warned_of(workspace):
    assert "many times too high" not in workspace.run(RING).stderr
    assert "many times too high" in workspace.run(RING, "--set", "sampling.share=1%").stderr


def test_its_settings_are_warned_of_at_another_fidelity(workspace):
    done = workspace.fabricsim("check", workspace.write(LARGE + "sampling: {share: 10%}\nfidelity: flow"))
    assert "`sampling` has no effect at flow fidelity" in done.stderr


@pytest.mark.parametrize("changes, fidelity, reason", [
    ([], "flow", "chose flow fidelity"),
    (["switch.ecn.kmin=100kB"], "sampled", "chose sampled fidelity.*switch.ecn"),
    (["switch.ecn.kmin=100kB", "jobs.a={kind: incast, size: 1TB}"], "packet",
     "keeps to that.*switch.ecn.*could skip little"),
    (["jobs.a.size=1MiB"], "packet", "^$"),
])
def test_auto_takes_the_quickest_that_can_be_trusted_and_says_why(workspace, changes, fidelity, reason):
    done = workspace.fabricsim("check", workspace.write(LARGE), *(f"--set={change}" for change in changes))
    assert f"at {fidelity} fidelity." in done.stdout
    assert re.search(reason, done.stderr)
