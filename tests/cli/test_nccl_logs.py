"""nccl-test --compare. The logs are made up here, in the shape of real ones."""

import json
import re

import pytest

GIB = 2 ** 30
H100 = "NVIDIA H100 80GB HBM3"
HEADING = "#  size  count  type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong"


def devices(ranks, gpu=H100, per_host=8):
    return [f"#  Rank {rank:2} Group  0 Pid 41{rank} on node{rank // per_host} device  {rank % per_host} [0x18] {gpu}"
            for rank in range(ranks)]


def row(size, time, factor, shares=1, reduction="sum", wrong=("0", "0"), kind="float"):
    halves = "".join(f" {time:8.1f} {size / time / 1e3:7.2f} {factor * size / time / 1e3:7.2f} {each:>6}"
                     for each in wrong)
    return f"{size:12} {size // 4 // shares:13} {kind:>9} {reduction:>7}      -1{halves}"


def log(time, ranks=16, gpu=H100, name="all_reduce_perf", factor=None, **columns):
    factor = factor or 2 * (ranks - 1) / ranks
    return [*[f"# Collective test starting: {name}"] * bool(name),
            "# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824 step: 4(factor) warmup iters: 5 iters: 20",
            "# Using devices", *devices(ranks, gpu), HEADING, row(GIB // 2, time / 2, factor, **columns),
            row(GIB, time, factor, **columns), "# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 1"]


HEALTHY = log(4400)


@pytest.fixture
def compare(workspace, monkeypatch):
    monkeypatch.setenv("FABRICSIM_PYTHON", "true")

    def run(lines, *arguments, suspects=False):
        (workspace.folder / "real.log").write_text("\n".join(lines))
        return workspace.fabricsim("nccl-test", "--compare", "real.log", "--output", workspace.results, "-n", "1",
                                   *arguments, *["--no-suspects"] * (not suspects))
    return run


def measured(workspace):
    return [float(each["measured_us"]) for each in workspace.rows("comparison.csv")]


def test_a_log_shows_where_the_cluster_falls_short(workspace, compare, monkeypatch):
    monkeypatch.delenv("FABRICSIM_PYTHON")
    interrupted = ["  1048576  262144  float  sum  -1node1:418:533 [2] NCCL INFO Channel 02/0 : 1 2 3",
                   "node0:410:502 [0] NCCL INFO Connected all rings",
                   "    71.00   14.77   27.69      0    72.00   14.56   27.31      0"]
    done = compare([*devices(16), HEADING, *interrupted, row(GIB, 8950, 1.875)], "all_reduce")
    assert "# The cluster falls short at 1GiB.\n" in done.stdout
    assert "16 on 2 hosts of kind h100" in done.stdout and "8 on each host, at 400Gbps" in done.stdout
    assert measured(workspace) == [72, 8950]
    assert (workspace.results / "comparison.png").exists()


@pytest.mark.parametrize("rewrite", [
    *(lambda lines, prefix=prefix: [prefix.format(number) + line for number, line in enumerate(lines)] for prefix in (
        "[1,0]<stdout>:", " 0: ", "2026-03-01T10:00:{:02}.123456789Z ", "[pod/test-launcher-x/main] ", "{:6}\t",
        "worker-1  | ", "\x1b[36m(worker0, rank=0, pid=7)\x1b[0m ", "> ", "[rank0]:")),
    lambda lines: [line.lstrip("#") for line in lines],
    lambda lines: [" ".join(line.split()) + "\r" for line in lines],
    lambda lines: [*lines[:5], "...", *lines[17:]],
    lambda lines: [*lines[:4], *lines[18:]],
    lambda lines: ["Some words, and all_gather_perf.", "```", *lines[1:], "```"],
])
def test_a_log_is_read_however_it_was_captured(workspace, compare, rewrite):
    done = compare(rewrite(HEALTHY))
    assert "16 on 2 hosts of kind h100" in done.stdout and "short at no size" in done.stdout, done.stderr
    assert measured(workspace) == [2200, 4400]


def test_a_list_of_ranks_that_lacks_its_end_needs_the_hosts(compare):
    lines = [*HEALTHY[:13], "[...]", *HEALTHY[19:]]
    assert "--hosts" in compare(lines).stderr
    assert "short at no size" in compare(lines, "--hosts", "2").stdout
    assert "1.875 times" in compare(lines, "--hosts", "4").stderr
    assert compare(HEALTHY, "--hosts", "4").returncode == 2


def test_each_run_has_its_own_collective_ranks_and_table(workspace, compare):
    failed = HEALTHY[:10]
    lines = [*log(13000), *failed, *log(3000, 8, name="sendrecv_perf", factor=1), *log(99, name="gather_perf"),
             *HEALTHY]
    outcomes = re.findall(r"^# Run \d of 5, at line \d+[,:] (.*)", compare(lines).stdout, re.MULTILINE)
    assert outcomes == ["all-reduce on 16 GPUs of node0 and node1: falls short at 512MiB, 1GiB",
                        "not compared, since it has no whole row, so it failed or its log was cut",
                        "send-recv on 8 GPUs of node0: falls short at no size",
                        "not compared, since gather_perf is not modelled",
                        "all-reduce on 16 GPUs of node0 and node1: falls short at no size"]
    assert measured(workspace) == [6500, 13000, 1500, 3000, 2200, 4400]
    compare(lines, "sendrecv")
    assert measured(workspace) == [1500, 3000]
    refused = compare(lines, "all_gather")
    assert (refused.returncode, "sendrecv_perf" in refused.stderr) == (2, True)


def test_runs_without_names_are_told_apart_by_their_columns(workspace, compare):
    divided = {"name": "", "factor": 15 / 16, "shares": 16}
    lines = [*log(4400, name=""), *log(2800, reduction="none", **divided), *log(2900, **divided),
             *log(11500, reduction="none", wrong=("0", "N/A"), **divided)]
    found = re.findall(r"at line \d+, (\S+) on", compare(lines).stdout)
    assert found == ["all-reduce", "all-gather", "reduce-scatter", "all-to-all"]
    compare(lines, "alltoall")
    assert measured(workspace) == [5750, 11500]


def test_tables_that_follow_or_interleave_are_not_mixed(workspace, compare):
    compare([*HEALTHY[:-2], row(GIB, 5000, 1.875, kind="int32")])
    assert measured(workspace) == [2200, 4400, 5000]
    compare([f"{task}: {line}" for pair in zip(log(4200, 8), log(9000, 8)) for task, line in enumerate(pair)])
    assert measured(workspace) == [2100, 4200, 4500, 9000]


@pytest.mark.parametrize("gpu", ["AMD Instinct MI300X", "NVIDIA H100 PCIe", "NVIDIA GH200 120GB", "NVIDIA H20", ""])
def test_an_unknown_gpu_gets_no_verdict_unless_a_host_is_named(compare, gpu):
    done = compare(log(9000, gpu=gpu))
    assert "No verdict" in done.stdout and "short" not in done.stdout
    assert "falls short at 512MiB" in compare(log(9000, gpu=gpu), "--host", "h100").stdout


def test_an_old_log_is_read(compare):
    old = ["#       size         count    type   redop     time   algbw   busbw  error     time   algbw   busbw  error",
           "  1073741824     268435456   float     sum   4020.0  267.10  467.42  5e-07   4016.4  267.34  467.85  5e-07"]
    assert "short at no size" in compare(old, "all_reduce", "--host", "h100").stdout
    assert "as on 8 ranks" in compare(old, "all_reduce", "--hosts", "4").stderr


def test_wrong_results_and_a_cut_row_are_reported(workspace, compare):
    said = compare(log(4400, wrong=("0", "12"))).stdout
    assert "results were wrong (#wrong) at 512MiB, 1GiB" in said and "no size" not in said
    assert "were wrong" in compare([line.replace("0 OK", "3 FAILED") for line in HEALTHY]).stdout
    said = compare([*HEALTHY[:-3], HEALTHY[-3][:58]]).stdout
    assert "The last row, for 1GiB on line 22, is cut" in said and "ends before this run does" in said
    assert measured(workspace) == [2200]


def test_a_run_that_failed_or_has_a_slow_half_is_not_called_healthy(compare):
    said = compare([*HEALTHY[:-3], "node1: Test NCCL failure common.cu:1 'remote process exited'"]).stdout
    assert "The test failed" in said and "no size" not in said
    assert "failed: node1: Test CUDA failure" in compare([*HEALTHY[:19], "node1: Test CUDA failure"]).stderr
    assert "hung" not in compare(HEALTHY[:-1]).stdout
    assert "short at 1GiB" in compare([*HEALTHY[:-3], row(GIB, 9000, 1.875)[:-32] + HEALTHY[-3][-32:]]).stdout
    # 256 MiB, rounded down to be shared by 24 ranks.
    rounded = row(2 ** 28 // 384 * 384, 1100, 23 / 24, shares=24, reduction="none")
    assert "short at 256MiB" in compare([*devices(24), rounded]).stdout


def test_the_logs_hosts_are_found_in_a_real_topology(workspace, compare):
    links = [f"{name}--s" for name in ("node0", "node1")] + [{"between": "slow--s", "rate": "10Gbps"}]
    (workspace.folder / "real.yaml").write_text(json.dumps({"topology": {
        "kind": "graph", "hosts": 3, "nics": 1, "names": ["slow", "node0", "node1"], "switches": "s", "links": links}}))
    lines = [*devices(2, per_host=1), row(GIB, 100_000, 1)]
    assert "short at 1GiB" in compare(lines, "all_reduce", "--topology", "real.yaml").stdout
    # 1 GiB takes over 800 ms at 10 Gb/s.
    assert "short at no size" in compare(lines, "all_reduce", "--topology", "real.yaml",
                                         "--set", "jobs.test.hosts=[slow, node0]").stdout
    pasted = workspace.fabricsim("nccl-test", "srun -w node[0-1] all_reduce_perf -g 1", "--topology", "real.yaml")
    assert re.findall(r" on +(\w+) device", pasted.stdout) == ["node0", "node1"]
    assert "would have 3" in compare(lines, "all_reduce", "--topology", "real.yaml", "--hosts", "3").stderr


def test_a_lone_rank_gets_no_verdict(compare):
    for lines in (log(700, 1, factor=1e-9), [HEADING, row(GIB, 700, 0)], log(700, 1, name="sendrecv_perf", factor=1)):
        done = compare(lines, "--host", "h100", "--hosts", "2", *["all_reduce"] * (len(lines) == 2))
        assert (done.returncode, "MPI=1" in done.stderr) == (2, True), done.stderr


def test_hosts_that_share_a_name_are_told_apart(compare):
    assert "16 on 2 hosts" in compare([re.sub(r"node\d", "ubuntu", line) for line in HEALTHY]).stdout
    # Under --gpu-bind, each process calls its GPU device 0.
    bound = [re.sub(r"device  (\d) \[0x18", r"device  0 [0x1\1", line) for line in HEALTHY]
    assert "16 on 2 hosts" in compare(bound).stdout


def test_the_columns_give_the_ranks_of_each_run_that_lists_none(compare):
    lines = [HEADING, row(GIB, 4400, 1.875), HEADING, row(GIB, 4000, 1.75)]
    said = compare(lines, "all_reduce", "--host", "h100", "--ppn", "8").stdout
    assert re.findall(r"GPUs: (.*) of kind", said) == ["16 on 2 hosts", "8 on 1 host"]


@pytest.mark.parametrize("before, rings", [
    (["$ mpirun -np 8 -x NCCL_ALGO=Ring ./all_reduce_perf -R 1"], 1), (["  -x NCCL_ALGO=Ring \\", "a_perf -R 2"], 1),
    (["srun --export=ALL,NCCL_ALGO=Ring,NCCL_DEBUG=WARN all_reduce_perf -R 1"], 1),
    (["a:1:2 [0] NCCL INFO NCCL_ALGO set by environment to Ring"], 1), (["+ export NCCL_ALGO=Ring"], 2),
    (["0: NCCL_ALGO=Ring"], 2), (["export NCCL_ALGO=Ring", "unset NCCL_ALGO"], 0), (["#export NCCL_ALGO=Ring"], 0),
    (["You could try NCCL_ALGO=Ring"], 0), (["export NCCL_ALGO=$ALGO"], 0)])
def test_settings_above_a_run_last_as_they_would_in_the_shell(compare, before, rings):
    said = compare([*before, *log(5600, 8), *log(5600, 8)]).stdout
    assert said.count("2.30 with NCCL_ALGO=Ring") == rings
    assert said.count("real times: -R") == ("-R" in before[-1])


def test_a_logged_setting_that_cannot_have_acted_is_named_and_left_out(compare):
    gather = log(2800, name="all_gather_perf", factor=15 / 16, shares=16, reduction="none")
    said = compare(["export NCCL_ALGO=Tree NCCL_PROTO=Simple NCCL_BUFFSIZE=big", *gather]).stdout
    assert "2.30 with NCCL_PROTO=Simple\n" in said and "real times: NCCL_ALGO=Tree, NCCL_BUFFSIZE=big" in said


def test_what_nccl_says_of_its_network_is_set_beside_the_assumption(compare):
    def said(message):
        return compare([*HEALTHY[:19], "node0:1:2 [0] NCCL INFO " + message, *HEALTHY[19:]]).stdout

    assert "NCCL using 2 NICs" in said("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>")
    assert "TCP sockets" in said("Using network Socket")


def test_json_may_list_one_gpu_for_each_process(compare):
    half = {"time": 4400.0, "alg_bw": 244.03, "bus_bw": 457.56}
    listed = [{"rank": 8 * host, "hostname": f"n{host}", "device_info": H100} for host in (0, 1)]
    said = compare([json.dumps({"args": ["all_reduce_perf", "-z", "1"], "config": {"ngpus": 8, "devices": listed},
                                "results": [{"size": GIB, "out_of_place": half, "in_place": half}]})]).stdout
    assert "16 on 2 hosts" in said and "real times: -z" in said


def test_json_and_the_variables_in_a_log_are_read(workspace, compare):
    half = {"time": 5600.0, "alg_bw": 191.74, "bus_bw": 335.54, "nwrong": None}
    text = json.dumps({"args": ["./all_reduce_perf"], "env": ["HOME=/", "NCCL_ALGO=Ring"],
                       "config": {"devices": [{"rank": rank, "hostname": "a", "device_info": H100}
                                              for rank in range(8)]},
                       "results": [{"size": GIB, "root": "    -1", "out_of_place": half, "in_place": half}]})
    told = [*log(5600, 8)[:11], "a:1:2 [0] NCCL INFO NCCL_ALGO set by environment to Ring", *log(5600, 8)[11:]]
    for lines in ([text], told):
        said = compare(lines).stdout
        assert "with NCCL_ALGO=Ring" in said and "short at no size" in said
    assert "cut short" in compare([text[:-20]]).stderr


@pytest.mark.parametrize("test, planted, suspect", [
    ("all_reduce", ["--set", "host.nics=4"], "Half the NICs"),
    ("all_gather", ["--set", "faults.f={kind: degrade, where: host1.nic5, factor: 50%}"], "A half-rate link"),
    ("all_gather", ["--set", "host.at={host1.gpu3: {nic_path: other-socket}}"],
     "A NIC on the wrong socket"),
    ("all_reduce", ["NCCL_NVLS_ENABLE=0"], "No NVLS"),
    ("alltoall", ["--set", "topology={wiring: tor, hosts_per_leaf: 1}", "--set", "seed=7"], "ECMP collisions"),
    ("all_gather", ["--set", "faults.f={kind: loss, where: host*, rate: 0.3%}"], "Loss on"),
])
def test_a_planted_cause_is_ranked_first(workspace, compare, test, planted, suspect):
    written = workspace.fabricsim("nccl-test", test, "--hosts", "2", "-b", "16M", "-e", "1G", "-f", "64", "-n", "1",
                                  *planted)
    said = compare(written.stdout.splitlines(), suspects=True).stdout
    assert re.search(rf"^#  1\. {suspect}.*\n#     To confirm: ", said, re.MULTILINE), said[said.index("measured"):]
    # A ring keeps to its slowest link's pace, whether one is slow or all are.
    assert suspect != "A half-rate link" or "Also fits: Half-rate links, at every NIC" in said


def test_a_suspect_keeps_what_the_user_has_left_out(workspace, compare):
    written = workspace.fabricsim("nccl-test", "all_reduce", "-b", "1G", "-e", "1G", "-n", "1",
                                  "--set", "nccl.exclude=[ll128, nvls]")
    said = compare(written.stdout.splitlines(), "NCCL_PROTO=^LL128", suspects=True).stdout
    assert "1. No NVLS" in said and "'nccl.exclude=[ll128, nvls, nvls-tree]'" in said


def test_a_cause_that_spares_the_short_size_is_not_listed(workspace, compare):
    workspace.fabricsim("nccl-test", "all_reduce", "-b", "64K", "-e", "16M", "-f", "4", "-n", "1", "-J", "out.json")
    run = json.loads((workspace.folder / "out.json").read_text())
    # Latency, which neither NVLS nor NVLink's rate changes.
    for half in "out_of_place", "in_place":
        run["results"][0][half]["time"] *= 2
    said = compare([json.dumps(run)], suspects=True).stdout
    assert "falls short at 64KiB." in said and "None of the usual suspects" in said
