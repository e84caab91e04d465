import re
import statistics
import sys

import pytest
from conftest import ROOT, SMALL

sys.path.insert(0, str(ROOT))

from analysis.means import mean_of  # noqa: E402

# One packet, lost one time in five: most seeds take 15 us, and the mean about 1 ms.
RARE_TIMEOUTS = SMALL.replace("1MB", "1kB") + "faults: {bad: {kind: loss, where: host3, rate: 20%}}\n"


def rows_of(column, *values):
    return [{column: str(value), "elapsed_us": str(elapsed), "status": "ok"} for value, elapsed in values]


def test_a_speed_is_total_work_over_total_time():
    assert mean_of(rows_of("goodput_gbps", (100, 1), (100, 1), (1, 100)), "goodput_gbps").mean == 300 / 102


@pytest.mark.parametrize("slowdowns, hours", [((1.25, 0.75), 0), ((2, 0.5), 240 * (1 - 1 / 1.25))])
def test_luck_in_one_seed_offsets_gpu_hours_lost_in_another(slowdowns, hours):
    rows = [row | {"gpu_hours_lost_per_day": str(240 * max(0, 1 - 1 / float(row["slowdown"])))}
            for row in rows_of("slowdown", *zip(slowdowns, slowdowns))]
    assert mean_of(rows, "gpu_hours_lost_per_day").mean == pytest.approx(hours)


def test_the_interval_is_students():
    spread = mean_of(rows_of("timeouts", (1, 1), (2, 1), (3, 1)), "timeouts")
    assert (spread.mean, spread.margin) == (2, pytest.approx(4.303 / 3 ** 0.5))


def test_the_table_gives_the_reports_mean_and_interval(workspace):
    table = workspace.run(RARE_TIMEOUTS + "repeats: 100").stdout
    spread = mean_of(workspace.rows(), "time_us")
    assert spread.mean == pytest.approx(statistics.mean(float(row["time_us"]) for row in workspace.rows()))
    cells = next(line for line in table.splitlines() if line.startswith("default")).split()
    assert float(cells[2]) * {"us": 1, "ms": 1000}[cells[3]] == pytest.approx(spread.mean, rel=0.005)
    assert cells[4] == f"{spread.margin / spread.mean:.0%}"


def test_an_expectation_is_of_the_median_unless_it_asks_for_the_mean(workspace):
    def status(check):
        return workspace.run(RARE_TIMEOUTS + f"repeats: 100\nexpect: [{{metric: time_us, {check}}}]").returncode

    assert [status(f"max: 100us, over: {over}") for over in ("seeds", "median", "mean")] == [1, 0, 1]
    assert [status(f"near: 1ms, within: 60%{over}") for over in ("", ", over: mean")] == [1, 0]


def test_why_weighs_each_seed_by_its_time(workspace):
    done = workspace.fabricsim("run", workspace.write(RARE_TIMEOUTS + "repeats: 30"))
    assert re.search(r"spent their time 9\d% waiting on a timeout", done.stdout)


def test_nccl_test_prints_the_mean_of_its_seeds_and_warns_of_the_timer(workspace):
    def run(*changes):
        return workspace.fabricsim("nccl-test", "all_reduce", "-b", "4M", "-e", "4M", "--hosts", 2, "--set",
                                   "faults.f={kind: loss, where: host*, rate: 1%}", *changes)

    def microseconds(done):
        return float(next(line for line in done.stdout.splitlines() if "float" in line).split()[5])

    alone = [microseconds(run("--set", f"seed={seed}")) for seed in (1, 2, 3)]
    together = run("--set", "repeats=3")
    assert microseconds(together) == pytest.approx(statistics.mean(alone), rel=0.001)
    assert len(set(alone)) == 3 and "depend on how often a timer expires" in together.stderr


def test_too_few_timeouts_are_owned_up_to(workspace):
    assert "too few timeouts" in workspace.run(RARE_TIMEOUTS + "repeats: 5").stdout
    assert "too few timeouts" not in workspace.run(RARE_TIMEOUTS + "repeats: 200").stdout


def test_auto_repeats_adds_seeds_only_where_the_mean_needs_them(workspace):
    workspace.run(RARE_TIMEOUTS + "repeats: auto\nprecision: 30%\nmax_repeats: 2000\n"
                  "designs: {lossy: {}, healthy: {faults: null}}")
    lossy, healthy = ([row for row in workspace.rows() if row["design"] == name] for name in ("lossy", "healthy"))
    spread = mean_of(lossy, "time_us")
    assert (len(healthy), spread.margin <= 0.3 * spread.mean, len(lossy) < 2000) == (3, True, True)


def test_auto_repeats_stops_at_its_cap_and_says_so(workspace):
    done = workspace.run(RARE_TIMEOUTS + "repeats: auto\nmax_repeats: 40")
    assert (len(workspace.rows()), "not known within 5% after 40 seeds" in done.stdout) == (40, True)


def test_a_design_that_names_another_shares_its_rows_and_is_not_shown(workspace):
    done = workspace.run(SMALL + "designs: {new name: {transport: irn}, old name: new name}")
    new, old = workspace.rows()
    assert (old, "old name" in done.stdout) == ({**new, "design": "old name"}, False)
