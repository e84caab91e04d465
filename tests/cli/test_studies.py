"""Large studies: kept runs, crashes, memory, and results that survive whatever stops a run."""

import json
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BINARY, IS_SANITIZED, LOSSY, SMALL

# Its second run would take hours.
ENDLESS = SMALL + "fidelity: packet\nsweep: {jobs.copy.flows.0.size: [1kB, 10TB]}"
WIDE = """\
topology: {kind: fat-tree, k: 8, link: {rate: 400Gbps, delay: 1us}}
jobs: {all: {kind: permutation, size: 500kB}}
"""


def files_of(workspace, pattern="*.*"):
    return {path.name: path.read_bytes() for path in workspace.results.glob(pattern) if path.is_file()}


def start(workspace, text, *options, **popen):
    return subprocess.Popen([BINARY, "run", workspace.write(text), "--no-charts", *options], cwd=workspace.folder,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **popen)


def wait_for(running, words):
    assert any(words in line for line in running.stderr)


def children_of(running):
    return [int(pid) for pid in Path(f"/proc/{running.pid}/task/{running.pid}/children").read_text().split()]


def is_alive(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_one_more_sweep_value_runs_only_what_is_missing(workspace):
    longer = LOSSY.replace("[0, 0.1%, 2%]", "[0, 0.1%, 1%, 2%]")
    assert "kept" not in workspace.run(LOSSY).stderr
    assert "18 of 24 runs kept" in workspace.run(longer).stderr
    resumed = files_of(workspace, "*.csv")
    assert "kept" not in workspace.run(longer, "--fresh").stderr
    assert files_of(workspace, "*.csv") == resumed


@pytest.mark.parametrize("change, kept", [
    ("title=Other", "18 of 18"), ("transport.mtu=4096", "18 of 18"), ("transport.mtu=1024", None),
    ("topology.link.delay=1.001us", None),
    # Seeds 2 and 3 were run, but 2 is now the first, which alone keeps time series.
    ("seed=2", "6 of 18"),
])
def test_a_run_is_kept_by_its_resolved_settings_and_seed(workspace, change, kept):
    workspace.run(LOSSY)
    found = re.search(r"(\d+ of \d+) runs kept", workspace.run(LOSSY, "--set", change).stderr)
    assert (found and found[1]) == kept


def test_a_damaged_run_is_run_again(workspace):
    workspace.run(LOSSY)
    before = files_of(workspace, "*.csv")
    damaged = next(workspace.results.glob(".fabricsim/runs/*.run"))
    damaged.write_bytes(damaged.read_bytes()[:-100])
    assert "17 of 18 runs kept" in workspace.run(LOSSY).stderr
    assert files_of(workspace, "*.csv") == before


def test_another_build_keeps_nothing(workspace):
    workspace.run(SMALL)
    other = workspace.folder / "other"
    other.write_bytes(Path(BINARY).read_bytes() + b"\0")
    other.chmod(0o755)
    done = subprocess.run([other, "run", "case.yaml", "--no-charts"], cwd=workspace.folder, capture_output=True)
    assert (done.returncode, b"kept" in done.stderr) == (0, False)
    assert len(list(workspace.results.glob(".fabricsim/runs/*"))) == 1


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_stopped_study_leaves_earlier_results_its_finished_runs_and_no_child(workspace, stop, status):
    workspace.run(LOSSY)
    (workspace.results / "notes.txt").write_text("mine")
    before = files_of(workspace)
    with start(workspace, ENDLESS, "-j2") as running:
        wait_for(running, "1 of 2 runs done")
        child, = children_of(running)
        running.send_signal(stop)
        assert running.wait() == status
    while is_alive(child):
        time.sleep(0.01)
    assert files_of(workspace) == before
    assert "1 of 2 runs kept" in workspace.run(ENDLESS.replace("10TB", "2kB")).stderr
    assert (workspace.results / "notes.txt").read_text() == "mine"


def test_a_crash_spoils_no_other_run_and_is_tried_again(workspace):
    for _ in range(2):
        with start(workspace, ENDLESS, "-j2") as running:
            wait_for(running, "1 of 2 runs done")
            os.kill(children_of(running)[0], signal.SIGKILL)
            assert running.wait() == 1
        assert [row["status"] for row in workspace.rows()] == ["ok", "error"]


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer needs terabytes of address space")
def test_a_run_that_runs_out_of_memory_spoils_no_other(workspace):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    study = WIDE + "transport: metaroce\nsweep: {transport.qps: [1, 128]}\nfidelity: packet"
    with start(workspace, study, "--set", "jobs.all.kind=all-to-all", preexec_fn=limit) as running:
        assert running.wait() == 1
    small, large = workspace.rows()
    assert (small["status"], large["status"], large["detail"]) == ("ok", "error", "the run ran out of memory")


@pytest.mark.parametrize("room", [100, 20_000])
def test_a_full_disk_leaves_the_earlier_results_whole(workspace, room):
    """With little room not even a run can be kept; with more, ports.csv is the first that does not fit."""
    workspace.run(SMALL)
    before = files_of(workspace)
    with start(workspace, LOSSY, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as running:
        assert "error: " in running.stderr.read()
        assert running.wait() == 1
    assert files_of(workspace) == before


def test_a_commit_that_was_cut_short_is_finished_by_the_next_command(workspace):
    workspace.run(SMALL)
    committed = workspace.results / ".fabricsim" / "committed"
    committed.mkdir()
    (committed / "flows.csv").write_text("the newer file")
    with start(workspace, ENDLESS) as running:
        wait_for(running, "runs done")
        running.kill()
    assert (workspace.results / "flows.csv").read_text() == "the newer file"


def test_a_second_run_into_a_folder_waits_for_the_first(workspace):
    workspace.run(SMALL)
    before = files_of(workspace)
    with start(workspace, ENDLESS) as first:
        wait_for(first, "runs done")
        second = start(workspace, LOSSY)
        wait_for(second, "waiting for it to end")
        assert files_of(workspace) == before
        first.kill()
    with second:
        assert second.wait() == 0
    assert len(workspace.rows()) == 18


def test_the_longest_run_starts_first_and_memory_limits_what_joins_it(workspace):
    workspace.run(SMALL)
    need = json.loads((workspace.results / "run.json").read_text())["runs"][0]["estimated_memory_bytes"]
    with start(workspace, ENDLESS, "-j2", "--memory", str(need * 3 // 2)) as running:
        assert running.stderr.readline().startswith("0 of 2 runs done")
        assert len(children_of(running)) == 1
        running.kill()


@pytest.mark.parametrize("command", ["check", "run"])
def test_a_run_that_cannot_fit_is_refused_with_what_to_change(workspace, command):
    done = workspace.fabricsim(command, workspace.write(WIDE), "--memory", "5MB")
    assert done.returncode == 2
    assert re.search(r"would need about [\d.]+ MB of memory.*768 ports.*fewer hosts", done.stderr)
    assert not workspace.results.exists()
