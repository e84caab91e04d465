import pytest

JOB = """\
topology: {kind: rail, hosts: 2}
host: h100
jobs:
  train:
    kind: training
    model: llama3-8b
    parallel: {tp: 4, pp: 2}
    global_batch: 16
    reliability: {mtbf: 10h, checkpoint_cost: 10s, restart: 5min}
fidelity: flow
"""
PARTS = ["compute_us", "bubble_us", *(f"exposed_{kind}_us" for kind in ["tp", "cp", "ep", "pp", "dp"])]


def numbers(row):
    return {name: float(value) for name, value in row.items() if value[:1].isdigit()}


def test_the_parts_add_up_to_the_step(workspace):
    assert "Where a step goes" in workspace.run(JOB, "--set", "jobs.train.steps=2").stdout
    row = numbers(workspace.rows()[0])
    assert sum(row[part] for part in PARTS) == pytest.approx(row["step_us"], rel=1e-5)
    assert row["time_us"] == pytest.approx(2 * row["step_us"])
    assert row["tokens_per_s"] == pytest.approx(16 * 4096 / row["step_us"] * 1e6, rel=1e-5)
    assert row["mfu"] == pytest.approx(0.48 * row["compute_us"] / row["step_us"], rel=1e-5)
    assert (row["slowdown"], row["gpu_hours_lost_per_day"]) == (1, 0)
    assert row["best_checkpoint_interval_s"] == pytest.approx((2 * 10 * 36000) ** 0.5, rel=0.02)


def test_a_fault_is_measured_against_the_run_without_it(workspace):
    workspace.run(JOB)
    healthy = numbers(workspace.rows()[0])["step_us"]
    workspace.run(JOB + "faults: {hot: {kind: slow-gpu, where: host1.gpu2, factor: 50%}}")
    row = numbers(workspace.rows()[0])
    assert row["slowdown"] == pytest.approx(row["step_us"] / healthy, rel=1e-5)
    assert row["slowdown"] > 1.5
    assert row["gpu_hours_lost_per_day"] == pytest.approx(16 * 24 * (1 - healthy / row["step_us"]), rel=1e-5)


def test_other_designs_are_measured_against_the_healthy_one_and_never_gain(workspace):
    workspace.run(JOB + "designs: {slow: , Healthy: , fast: }", "--set", "designs.slow.topology.at.host1.rate=500Mbps",
                  "--set", "designs.fast.host.efficiency=60%")
    slow, healthy, fast = map(numbers, workspace.rows())
    assert slow["gpu_hours_lost_per_day"] == pytest.approx(16 * 24 * (1 - healthy["step_us"] / slow["step_us"]),
                                                           rel=1e-5)
    assert slow["slowdown"] > 1.5 > 1 > fast["slowdown"]
    assert healthy["gpu_hours_lost_per_day"] == fast["gpu_hours_lost_per_day"] == 0
    workspace.fabricsim("run", "case.yaml", "--no-charts", "--design", "slow",
                        "--set", "designs.slow.topology.at.host1.rate=500Mbps")
    assert list(map(numbers, workspace.rows())) == [slow]


def test_flow_fidelity_leaves_empty_what_it_does_not_have(workspace):
    assert "Flow fidelity" in workspace.run(JOB).stdout
    row = workspace.rows()[0]
    assert (row["fidelity"], row["pauses"], row["marks"], row["peak_queue_bytes"]) == ("flow", "", "", "")
    port = workspace.rows("ports.csv")[0]
    assert (int(port["tx_bytes"]) > 0, port["tx_pause"], port["trims"], port["port"]) == (True, "", "", "0")
