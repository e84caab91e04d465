"""A few of the benchmark's random scenarios, at flow fidelity and at packet fidelity."""

import sys
from itertools import count
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

sys.path.insert(0, str(ROOT / "bench"))

from cost import Bench  # noqa: E402
from flow_accuracy import FAR_OFF, compare  # noqa: E402
from random_scenarios import Settings, draw_scenario  # noqa: E402


def features(scenario: Settings) -> set[str]:
    found = {job["kind"] for job in scenario["jobs"].values()}
    found.add("two jobs" if len(scenario["jobs"]) > 1 else "one job")
    found.add("plain hosts" if scenario["host"] == "plain" else "GPU hosts")
    found.add("loss" if "faults" in scenario else "no loss")
    return found


@pytest.mark.parametrize("wanted", [
    {"two jobs", "plain hosts", "no loss"},
    {"two jobs", "GPU hosts", "no loss"},
    {"poisson", "no loss"},
    {"training", "plain hosts", "no loss"},
    {"one job", "plain hosts", "loss"},
], ids=lambda wanted: ", ".join(sorted(wanted)))
def test_the_first_random_scenario_of_its_kind_agrees_with_packets(tmp_path: Path, wanted: set[str]) -> None:
    seed = next(seed for seed in count() if wanted <= features(draw_scenario(seed)))
    comparison = compare(Bench(Path(BINARY), tmp_path), draw_scenario(seed))
    assert abs(comparison.error()) <= FAR_OFF, f"scenario {seed}"


def test_both_fidelities_divide_a_delay_alike_between_the_experts_and_the_bubble(workspace) -> None:
    """A timeout holds up some ranks of an all-to-all. The others leave it, and wait for them before the next."""
    assert workspace.run("""
        topology: {kind: single-switch, hosts: 8}
        transport: {kind: rocev2, timeout: 4ms}
        jobs:
          train:
            kind: training
            model: {layers: 2, hidden: 256, heads: 4, vocabulary: 1024, experts: 8, top_k: 2}
            parallel: {ep: 8}
            sequence: 512
        faults: {bad: {kind: loss, where: host*, rate: 0.3%}}
        sweep: {fidelity: [packet, flow]}
        repeats: 24
        ranges: off
        """).returncode == 0

    def share_in_bubble(fidelity: str) -> float:
        rows = [row for row in workspace.rows() if row["fidelity"] == fidelity]
        bubble, experts = (sum(float(row[part]) for row in rows) for part in ["bubble_us", "exposed_ep_us"])
        return bubble / (bubble + experts)

    assert share_in_bubble("packet") > 0.2
    assert share_in_bubble("flow") == pytest.approx(share_in_bubble("packet"), abs=0.15)
