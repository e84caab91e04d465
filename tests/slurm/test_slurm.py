import csv
import os
import re
import signal
import subprocess
from pathlib import Path

from conftest import slurm, wait_until

BINARY = os.environ["FABRICSIM"]
STUDY = """\
topology: fabric.yaml
jobs: {copy: {kind: permutation, size: 1MB}}
faults: {bad: {kind: loss, where: spine0, rate: 0}}
designs: {"RoCE's": {}, MetaRoCE: {transport: metaroce}}
sweep: {faults.bad.rate: [0, 1%]}
repeats: 3
fidelity: packet
"""
FABRIC = "{kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2, link: {rate: 100Gbps, delay: 1us}}"
ENDLESS = ["--design", "MetaRoCE", "--set", "repeats=1", "--set", "faults.bad.rate=0", "--set", "jobs.copy.size=10TB"]


def start(folder, *options):
    (folder / "fabric.yaml").write_text(FABRIC)
    (folder / "study.yaml").write_text(STUDY)
    return subprocess.Popen([BINARY, "run", "study.yaml", "--no-charts", *options], cwd=folder, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def run(folder, *options):
    with start(folder, *options) as running:
        return *running.communicate(), running.returncode


def job_of(running):
    return re.search(r"submitted Slurm job (\d+)", running.stderr.readline())[1]


def tables(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}


def test_a_job_array_gives_the_files_of_a_local_run_and_adds_only_what_is_missing(tmp_path):
    assert run(tmp_path, "-o", "here", "--set", "repeats=4")[2] == 0
    _, errors, status = run(tmp_path, "--slurm", "-p", "batch", "--time=5", "-o", "on the cluster")
    assert (status, "of 8 tasks" in errors, "of 12 runs done" in errors) == (0, True, True)
    _, errors, status = run(tmp_path, "-o", "on the cluster", "--set", "repeats=4", "--threads=2", "--slurm=-t 5 -J x")
    assert (status, "12 of 16 runs kept" in errors, "of 4 tasks" in errors) == (0, True, True)
    assert len(tables(tmp_path / "here")) == 7
    assert tables(tmp_path / "on the cluster") == tables(tmp_path / "here")
    assert "submitted" not in run(tmp_path, "-o", "on the cluster", "--slurm")[1]


def test_what_sbatch_refuses_is_bad_input(tmp_path):
    _, errors, status = run(tmp_path, "--slurm", "--partition=nowhere")
    assert (status, "partition" in errors) == (2, True)
    assert not tables(tmp_path / "results" / "study")


def test_an_interrupt_cancels_the_job(tmp_path):
    with start(tmp_path, *ENDLESS, "--slurm") as running:
        job = job_of(running)
        wait_until(lambda: slurm("squeue", "--noheader", "--format=%T", "--jobs", job) == "RUNNING", "the task")
        running.send_signal(signal.SIGINT)
        assert running.wait() == 130
    wait_until(lambda: not slurm("squeue", "--noheader", "--jobs", job), "the job to end")


def test_a_task_that_is_cancelled_leaves_an_error_that_names_its_log(tmp_path):
    with start(tmp_path, *ENDLESS, "--slurm") as running:
        slurm("scancel", job_of(running))
        assert running.wait() == 1
    with open(tmp_path / "results" / "study" / "summary.csv") as file:
        row, = csv.DictReader(file)
    assert (row["status"], row["detail"].endswith("slurm/0.log")) == ("error", True)


def test_the_scenario_may_be_edited_while_the_job_waits(tmp_path):
    with start(tmp_path, "--design", "MetaRoCE", "--set", "repeats=1", "--slurm", "--hold") as running:
        job = job_of(running)
        (tmp_path / "study.yaml").write_text("nonsense")
        slurm("scontrol", "release", job)
        assert running.wait() == 0


def test_an_mpi_program_gets_its_arguments_and_folder_on_the_cluster(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "mpi"
    subprocess.run(["smpicc", "-O2", example / "allreduce.c", "-o", tmp_path / "all reduce"], check=True)
    for options in (["-o", "here"], ["-o", "there", "--slurm"]):
        subprocess.run([BINARY, "run", example / "allreduce.yaml", "--no-charts", "--set", "repeats=1", *options,
                        "--", "./all reduce"], cwd=tmp_path, check=True)
    assert tables(tmp_path / "there") == tables(tmp_path / "here") != {}
    here, there = (sorted(map(Path.read_text, tmp_path.glob(f"{name}/output/*"))) for name in ("here", "there"))
    assert here == there != []
