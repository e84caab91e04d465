import json
import signal
import subprocess

import pytest
from conftest import BINARY, LOSSY, SMALL

DEAD = SMALL + "faults: {cut: {kind: loss, where: leaf0, rate: 100%}}\n"


def test_the_result_files_have_the_promised_columns(workspace):
    done = workspace.run(LOSSY)
    assert done.returncode == 0
    assert "MetaRoCE" in done.stdout
    for name, promised in {
        "summary.csv": "job status fidelity time_us bytes goodput_gbps algbw_GBps busbw_GBps relative_throughput "
                       "fct_p50_us fct_p99_us fct_max_us step_us tokens_per_s mfu loss_rate packets retransmits "
                       "timeouts drops_fault drops_buffer marks pauses peak_queue_bytes",
        "flows.csv": "job src dst bytes start_us fct_us",
        "ports.csv": "node peer tx_bytes utilization tx_pause rx_pause paused_us ecn_marked cnp_sent out_of_sequence "
                     "drops_fault drops_buffer peak_queue_bytes",
    }.items():
        columns = ["design", "faults.bad.rate", "seed", *promised.split()]
        assert list(workspace.rows(name)[0])[:len(columns)] == columns
    manifest = json.loads((workspace.results / "run.json").read_text())
    assert manifest["format_version"] == 1
    assert len(manifest["runs"]) == 18
    assert manifest["cases"][0]["settings"]["transport"]["timeout"] == "4ms"


def test_the_summary_adds_up(workspace):
    workspace.run(LOSSY)
    rows = workspace.rows()
    assert [row["faults.bad.rate"] for row in rows[:9:3]] == ["0", "0.001", "0.02"]
    loss_free = {(row["design"], row["seed"]): float(row["time_us"]) for row in rows if row["faults.bad.rate"] == "0"}
    for row in rows:
        assert (row["bytes"], row["packets"], row["busbw_GBps"], row["mfu"]) == ("1000000", "245", "", "")
        assert float(row["goodput_gbps"]) == pytest.approx(8000 / float(row["time_us"]))
        assert float(row["relative_throughput"]) == pytest.approx(
            loss_free[row["design"], row["seed"]] / float(row["time_us"]), rel=1e-5)
    assert sum(int(row["drops_fault"]) for row in workspace.rows("ports.csv")) == sum(
        int(row["drops_fault"]) for row in rows)


def test_a_collective_has_nccl_tests_bandwidths_per_iteration(workspace):
    workspace.run(SMALL, "--set", "jobs.copy={kind: all-reduce, size: 4MB, iterations: 3}")
    row, = workspace.rows()
    assert row["bytes"] == "24000000"
    assert float(row["algbw_GBps"]) == pytest.approx(4000 / float(row["time_us"]))
    assert float(row["busbw_GBps"]) == pytest.approx(1.5 * float(row["algbw_GBps"]), rel=1e-5)


def test_the_files_are_identical_however_the_runs_are_shared_out(workspace):
    def files(*options):
        workspace.run(LOSSY, "--fresh", *options)
        return [path.read_bytes() for path in sorted(workspace.results.glob("*.csv"))]

    assert files("-j1") == files("-j5", "--threads", "2") != files("--set", "seed=2")


def test_a_design_run_alone_gives_the_same_rows(workspace):
    workspace.run(LOSSY)
    together = [row for row in workspace.rows() if row["design"] == "MetaRoCE"]
    workspace.run(LOSSY, "--design", "MetaRoCE")
    assert workspace.rows() == together


def test_set_need_only_suit_the_designs_that_are_run(workspace):
    assert workspace.run(LOSSY, "--set", "transport.paths=2").returncode == 2
    assert workspace.run(LOSSY, "--set", "transport.paths=2", "--design", "MetaRoCE").returncode == 0


def test_a_swept_fidelity_is_the_one_column_of_that_name(workspace):
    workspace.run(SMALL + "sweep: {fidelity: [packet]}")
    assert (workspace.results / "summary.csv").read_text().splitlines()[0].split(",").count("fidelity") == 1


def test_a_modelled_failure_is_a_verdict_unless_strict(workspace):
    done = workspace.run(DEAD)
    assert done.returncode == 0
    assert "FAILED" in done.stdout and "host0 -> host3" in done.stdout
    row, = workspace.rows()
    assert (row["status"], row["time_us"], row["goodput_gbps"]) == ("failed", "", "")
    assert workspace.run(DEAD, "--strict").returncode == 1


def test_an_unfinished_run_has_no_verdict(workspace):
    assert workspace.run(SMALL + "stop: 10us").returncode == 1
    assert workspace.rows()[0]["status"] == "unfinished"


@pytest.mark.parametrize("check, status", [
    ("metric: bytes, is: 1MB", 0),
    ("metric: status, is: failed", 1),
    ("metric: time_us, at: {faults.bad.rate: 0}, near: 95, within: 5%", 0),
    ("metric: time_us, at: {faults.bad.rate: 0}, near: 80, within: 5%", 1),
    ("metric: drops_fault, at: {faults.bad.rate: 2e-2}, min: 1", 0),
    ("metric: drops_fault, max: 0", 1),
    ("metric: mfu, min: 0", 1),
    ("metric: bytes, design: MetaRoCE, relative_to: 'RoCE, plain', is: 1", 0),
    ("metric: retransmits, at: {faults.bad.rate: 2%}, relative_to: MetaRoCE, min: 5, over: median", 0),
])
def test_expectations_decide_the_exit_status(workspace, check, status):
    done = workspace.run(LOSSY + f"expect: [{{{check}}}]")
    assert done.returncode == status
    assert ("EXPECTATION FAILED" in done.stdout) == bool(status)


def test_checks_on_runs_that_were_left_out_are_skipped(workspace):
    checks = "expect: [{metric: bytes, design: MetaRoCE, is: 0}, {metric: bytes, at: {faults.bad.rate: 2%}, is: 0}]"
    done = workspace.run(LOSSY + checks, "--design", "RoCE, plain", "--set", "faults.bad.rate=1%")
    assert (done.returncode, "2 skipped" in done.stdout) == (0, True)


def test_a_fault_that_no_traffic_met_gets_a_warning(workspace):
    done = workspace.run(SMALL + "faults: {idle: {kind: loss, where: host1, rate: 1%}}")
    assert "warning: no traffic met the fault 'idle'" in done.stderr


def test_check_prints_the_resolved_settings_and_simulates_nothing(workspace):
    done = workspace.fabricsim("check", workspace.write(LOSSY), "--set", "switch.pfc.headroom=10kB")
    assert done.returncode == 0
    for line in ["timeout: 4ms", "rate_hai: 200Mbps", "paths: 8", "kmin 400000B", "18 runs"]:
        assert line in done.stdout
    assert "PFC headroom is too small" in done.stderr
    assert not workspace.results.exists()


def test_an_interrupt_saves_the_finished_runs(workspace):
    scenario = workspace.write(SMALL + "fidelity: packet\nsweep: {jobs.copy.flows.0.size: [1kB, 10TB]}")
    with subprocess.Popen([BINARY, "run", scenario, "-j1"], cwd=workspace.folder, stderr=subprocess.PIPE) as running:
        assert any(line.startswith(b"1 of 2 runs done") for line in running.stderr)
        running.send_signal(signal.SIGINT)
        assert running.wait() == 130
    assert [row["bytes"] for row in workspace.rows()] == ["1000"]
