import json
import re

import pytest


def table(done):
    assert done.returncode == 0, done.stderr
    return [line.split() for line in done.stdout.splitlines() if not line.startswith(("#", "Chart"))]


def test_the_table_is_that_of_nccl_tests(workspace):
    done = workspace.fabricsim("nccl-test", "all_reduce", "-b", "8M", "-e", "8G", "-f", "4", "--hosts", "2")
    rows = table(done)
    assert [int(row[0]) for row in rows] == [2 ** power for power in range(23, 34, 2)]
    for size, count, kind, reduction, root, time, algbw, busbw, wrong, *in_place in rows:
        assert (int(count), kind, reduction, root, wrong) == (int(size) // 4, "float", "sum", "-1", "0")
        assert float(algbw) == pytest.approx(int(size) / float(time) / 1e3, rel=1e-3)
        assert float(busbw) == pytest.approx(float(algbw) * 2 * 15 / 16, rel=1e-3)
        assert in_place == [time, algbw, busbw, wrong]
    mean = re.search(r"^# Avg bus bandwidth    : (\S+)", done.stdout, re.MULTILINE)[1]
    assert float(mean) == pytest.approx(sum(float(row[7]) for row in rows) / len(rows), rel=1e-3)
    assert done.stdout.count("#  Rank") == 16


def test_a_ranks_part_is_rounded_down_to_16_bytes(workspace):
    rows = table(workspace.fabricsim("nccl-test", "all_gather_perf", "-b", "32", "-e", "232", "-i", "100", "-g", "3",
                                     "-d", "half"))
    assert [row[:4] for row in rows] == [["0", "0", "half", "none"], ["96", "16", "half", "none"],
                                         ["192", "32", "half", "none"]]


def test_nccls_variables_act(workspace):
    def run(*variables):
        return workspace.fabricsim("nccl-test", "all_reduce", "-b", "1G", "-e", "1G", "--hosts", "2", *variables)

    assert "nvls-tree" in run().stdout
    assert "ring with protocol ll128" in run("NCCL_ALGO=Ring", "NCCL_PROTO=^Simple").stdout
    assert "nvls" not in run("NCCL_NVLS_ENABLE=0").stdout
    # Two channels of 26 GB/s.
    assert float(table(run("NCCL_ALGO=Ring", "NCCL_MAX_NCHANNELS=2"))[0][7]) == pytest.approx(52, rel=0.1)
    assert "NCCL_DEBUG" in run("NCCL_DEBUG=INFO").stderr


def times(workspace, *arguments):
    return [float(row[5]) for row in table(workspace.fabricsim("nccl-test", "-n", "1", *arguments))]


@pytest.mark.parametrize("test, variables, same_as", [
    ("alltoall", "NCCL_PROTO=LL128 NCCL_ALGO=Tree", ""),
    ("sendrecv", "NCCL_PROTO=^Simple", ""),
    ("all_reduce", "NCCL_ALGO=Ring NCCL_CROSS_NIC=0 NCCL_P2P_PXN_LEVEL=0", "NCCL_ALGO=Ring NCCL_CROSS_NIC=0"),
    ("all_reduce", "NCCL_ALGO=Ring NCCL_MIN_NCHANNELS=8 NCCL_MAX_NCHANNELS=2", "NCCL_ALGO=Ring NCCL_MAX_NCHANNELS=8"),
    ("all_reduce", "NCCL_ALGO=Ring NCCL_MIN_NCHANNELS=112", "NCCL_ALGO=Ring NCCL_MIN_CTAS=64"),
    ("all_reduce", "NCCL_ALGO=ring;allreduce:tree,collnetdirect", "NCCL_ALGO=Tree"),
    ("all_gather", "NCCL_ALGO=ring;allreduce:tree NCCL_PROTO=^LL128;allgather:LL", "NCCL_PROTO=LL"),
    ("all_reduce", "NCCL_ALGO=^CollnetChain,PAT,NVLSTree", "NCCL_NVLS_ENABLE=0"),
    ("all_reduce", "NCCL_NVLS_ENABLE=0 --set nccl.exclude=[tree]", "NCCL_ALGO=Ring"),
])
def test_variables_mean_what_they_do_in_nccl(workspace, test, variables, same_as):
    assert times(workspace, test, "--hosts", "2", *variables.split()) == times(workspace, test, "--hosts", "2",
                                                                               *same_as.split())


def test_pxn_level_is_for_sends_and_adaptive_routing_is_not_for_switches(workspace):
    test = ["alltoall", "--hosts", "2", "--set", "topology.oversubscription=2", "--set", "seed=1"]
    hashed = times(workspace, *test, "NCCL_P2P_PXN_LEVEL=0")
    assert hashed[0] > 1.5 * times(workspace, *test)[0]
    assert times(workspace, *test, "NCCL_P2P_PXN_LEVEL=0", "NCCL_IB_ADAPTIVE_ROUTING=1") == hashed


def test_pat_can_be_turned_off(workspace):
    test = ["nccl-test", "all_gather", "--hosts", "32", "--ppn", "1", "-b", "1M", "-e", "1M"]
    assert "pat with" in workspace.fabricsim(*test).stdout
    assert "ring with" in workspace.fabricsim(*test, "NCCL_PAT_ENABLE=0").stdout


@pytest.mark.parametrize("launcher", [
    "mpirun -np 16 -H a:8,b:8 --bind-to none -x NCCL_ALGO=Ring", "NCCL_ALGO=Ring /usr/bin/mpirun -n 16",
    "srun -N2 --ntasks-per-node=8 --mpi=pmix --export=ALL,NCCL_ALGO=Ring", "mpiexec -n 16 -ppn 8 -genv NCCL_ALGO Ring"])
def test_a_pasted_command_line_runs_with_one_warning(workspace, launcher):
    pasted = (f"export UCX_TLS=rc NCCL_ALGOS=Tree NCCL_P2P_DISABLE=1 {launcher} ./build/all_reduce_perf -g 1 -n 1 -N 1 "
              "-S 1 -M 1 -u 0 -I 1 -K 2 -x 1 -D 0 -V 16 -R 1 -G 4 -z 0 -m 2 -o all")
    for arguments in (pasted.split(), [pasted]):
        done = workspace.fabricsim("nccl-test", *arguments)
        assert [float(table(done)[0][5])] == times(workspace, "all_reduce", "--hosts", "2", "NCCL_ALGO=Ring")
        warning, = (line for line in done.stderr.splitlines() if line.startswith("warning"))
        may_matter, cannot = warning.split("unable to change")
        assert all(name in may_matter for name in ("'NCCL_ALGO'?", "NCCL_P2P_DISABLE", "-R 1", "-G 4", "-m 2"))
        assert "UCX_TLS" in cannot and "-S 1" in cannot and "-z" not in warning


@pytest.mark.parametrize("launcher, hosts, ranks", [
    ("srun -J allreduce -w gpu[01-02],x --tasks-per-node=2", 3, 6),
    ("srun -N 2-2 --gpus-per-node=8 --ntasks-per-gpu=1", 2, 16),
    ("mpirun -np 2 -pernode", 2, 2), ("mpirun -np 8 -H a:8,b:8 --map-by node", 2, 8), ("mpirun -H a,a,b,b", 2, 4),
    ("mpirun -c 4 -N 2 numactl -N 1", 2, 4), ("srun -N 2 -n 8 --ntasks-per-node=8", 2, 8),
    ("--hosts 2 mpirun -np 2 --hostfile hosts", 2, 2), ("mpirun --hostfile hosts > -np 16 > -npernode 8 >", 2, 16)])
def test_a_launcher_gives_the_hosts_and_ranks(workspace, launcher, hosts, ranks):
    said = workspace.fabricsim("nccl-test", f"{launcher} all_reduce_perf -g 1 -n 1 2>&1 | tee log").stdout
    listed = re.findall(r" on +(host\d) device", said)
    assert (len(set(listed)), len(listed)) == (hosts, ranks)


@pytest.mark.parametrize("pasted", ["all_reduce_perf -b 1M -e 1M | tee all_reduce_perf.log",
                                    "all_reduce_perf -b 1M -e 1M && sleep infinity",
                                    "mpirun -N 8 bash -c 'source env.sh; ./all_reduce_perf -b 1M -e 1M;'"])
def test_the_shells_words_are_dropped_and_our_options_after_them_kept(workspace, pasted):
    done = workspace.fabricsim("nccl-test", pasted, "-d", "half", "--hosts", "2")
    assert ([row[:3:2] for row in table(done)], done.stdout.count("#  Rank")) == ([["1048576", "half"]], 16)


def test_an_all_to_alls_peers_share_the_channels_that_a_limit_leaves(workspace):
    # One thread block of 26 GB/s sends and receives for all seven peers.
    rows = table(workspace.fabricsim("nccl-test", "alltoall", "-b", "1G", "-e", "1G", "NCCL_MAX_NCHANNELS=1"))
    assert float(rows[0][7]) == pytest.approx(13, rel=0.05)


def test_json_has_the_tables_times_and_can_be_compared(workspace):
    time, = times(workspace, "all_gather", "-J", "out.json")
    result, = json.loads((workspace.folder / "out.json").read_text())["results"]
    assert (result["size"], result["in_place"]["time"]) == (2 ** 25, pytest.approx(time, abs=0.01))


def test_two_qps_fill_a_bond_better_over_the_seeds(workspace):
    def run(qps):
        done = workspace.fabricsim("nccl-test", "all_reduce", "--hosts", "2", "--ppn", "1", "-b", "256M", "-e", "256M",
                                   "--set", "topology.link={rate: 200Gbps, count: 2}",
                                   f"NCCL_IB_QPS_PER_CONNECTION={qps}")
        return float(table(done)[0][7]), *map(float, re.search(r"(\S+) to (\S+) GB/s", done.stdout).groups())

    mean, slowest, fastest = run(1)
    # One port's 24 GB/s if the switch hashes all four channels to it, and nearly both if it parts them evenly.
    assert slowest < 25 < mean < 38 < fastest
    assert run(2)[0] > mean


@pytest.mark.parametrize("arguments, complaint", [
    (["all_gather", "NCCL_ALGO=Tree"], "only all-reduce"),
    (["all_reduce", "NCCL_ALGO=Rign"], "'ring'"),
    (["all_reduce", "NCCL_ALGO=NVLS", "NCCL_NVLS_ENABLE=0"], "turns off"),
    (["all_reduce", "NCCL_ALGO=allredcue:tree"], "all-reduce"),
    (["mpirun", "-np", "12", "all_reduce_perf"], "--ppn"),
    (["mpirun", "-np", "2", "--hostfile", "hosts", "all_reduce_perf"], "add --hosts"),
    (["srun", "all_reduce_perf", "-g", "1"], "add --hosts"),
    ([], "name a collective"),
    (["all_reduce", "-b", "1G"], "is above -e"),
    (["all_reduce", "-g", "9"], "only 8"),
    (["all_redcue"], "all-reduce"),
    (["all_reduce", "--compare", "missing.log"], "cannot read"),
])
def test_bad_arguments_are_refused(workspace, arguments, complaint):
    done = workspace.fabricsim("nccl-test", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
