"""The forks of the ns-3 RDMA model, and the headers of AICB's generators."""

import pytest

POLICY = "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group:"


def run_imported(workspace, text, *options):
    """The import's warnings, after its scenario has run."""
    (workspace.folder / "input.txt").write_text(text)
    done = workspace.fabricsim("import", "input.txt", "--set", "fidelity=flow", *options)
    assert done.returncode == 0, done.stderr
    ran = workspace.fabricsim("run", "input.yaml", "--no-charts", "--strict", "-o", workspace.results)
    assert ran.returncode == 0, ran.stderr
    return done.stderr


@pytest.mark.parametrize("row, options, size", [
    ("0 1 3 100 7000 2.0", [], 7000), ("0 1 3 100 7000.0 2", [], 7000), ("0 1 3 700 2.0 9.5", [], 700_000),
    ("0 1 3 70000 2 9", [], 70_000_000), ("0 1 3 7000 2.0", [], 7000),
    ("0 1 3 700 2 9", ["--format", "ns3-rdma"], 700_000), ("0 1 3 700 1 2", ["--format", "hpcc"], 1)])
def test_each_forks_flows_get_their_size_and_start(workspace, row, options, size):
    run_imported(workspace, f"1\n{row}\n", *options)
    flow, = workspace.rows("flows.csv")
    assert (int(flow["bytes"]), float(flow["start_us"])) == (size, 2e6)


@pytest.mark.parametrize("text", ["1\n0 1 3 700 2 9\n", "3\n0 1 3 700 2 9\n1 0 3 700 2 9\n2 0 3 700 2 0\n"])
def test_two_readings_need_a_format(workspace, text):
    (workspace.folder / "flow.txt").write_text(text)
    done = workspace.fabricsim("import", "flow.txt")
    assert (done.returncode, "--format ns3-rdma" in done.stderr) == (2, True)


@pytest.mark.parametrize("text, flows", [
    ("3 1 1 2\n2\n0 2 25000000000.0 1us 0\n1 2 25000000000.0 1us 0\n", 2),
    ("3 1 1 2 25000000000 100000000000\n2\n0 2 25Gbps 1us 0\n1 2 25Gbps 1us 0\n", 2),
    ("4 0 4\n\n" + "".join(f"{node} {(node + 1) % 4} 100Gbps 1us 0\n" for node in range(4)), 4),
    ("6 2 4\n4 5\n" + "".join(f"{node} {4 + node // 2} 100Gbps 1us 0\n" for node in range(4)), 4),
], ids=["ns3-datacenter", "with rates", "ring", "two islands"])
def test_a_topologys_stand_in_runs(workspace, text, flows):
    run_imported(workspace, text)
    assert len(workspace.rows("flows.csv")) == flows


@pytest.mark.parametrize("header, part, warning, megabytes", [
    # Each of 16 GPUs sends half of 8 MB to its replica in the other host.
    (f"{POLICY} 8 checkpoints: 0", "REDUCESCATTER", "names no all_gpus, so 16", 64),
    (f"{POLICY} 8 all_gpus: 16 mode: 1 flavour: 2 3", "BROADCAST", "'flavour' is left out", 64),
    (f"{POLICY} 1 expert_parallel_npu_group: 16 all_gpus: 16", "ALLTOALL_EP", "", 64),
    (f"{POLICY} 8 ep: 16 all_gpus: 16 mode: 1", "ALLTOALL_EP", "becomes 8 of 2", 64),
    ("MICRO", "ALLTOALL", "", 64),
    (f"{POLICY} 8 all_gpus: 8", "ALLREDUCE", "`dp` group has one rank, so nothing is sent", 0)])
def test_no_traffic_of_a_workload_vanishes_in_silence(workspace, header, part, warning, megabytes):
    assert warning in run_imported(workspace,
                                   f"{header}\n1\nlayer\t-1\t1\tNONE\t0\t1\tNONE\t0\t1\t{part}\t8000000\t1\n")
    assert float(workspace.rows()[0]["bytes"]) == pytest.approx(megabytes * 1e6, rel=0.01)


OPERATIONS = """\
[ pp_stage0: [rank0, rank1] ]
comm_type,comm_group,comm_group_size,msg_size,stage,count
CommType.all_reduce,CommGroup.dp_group,2,1000000,init,1
CommType.epoch_end,None,None,0,,1
CommType.all_reduce,CommGroup.tp_group,8,4000000,forward,1
CommType.computation,None,None,5000000,forward,1
CommType.isend,CommGroup.pp_group,1,4000000,forward,1
CommType.reduce_scatter,CommGroup.dp_group,2,8000000,step,1
CommType.epoch_end,None,None,0,,1
[ pp_stage1: [rank2, rank3] ]
comm_type,comm_group,comm_group_size,msg_size,stage,count
CommType.all_reduce,CommGroup.dp_group,2,1000000,init,1
"""


def test_aicbs_list_of_operations_is_replayed(workspace):
    said = run_imported(workspace, OPERATIONS.replace("comm_type", "Comm Type").replace("5000000", "5E+06"))
    assert all(words in said for words in ("first epoch's 1 row", "1 row of isend in pp_group", "first pipeline stage"))
    row, = workspace.rows()
    assert (float(row["bytes"]), float(row["compute_us"])) == (pytest.approx(64e6, rel=0.01), 5000)


def test_of_a_studys_own_flows_only_the_first_run_is_taken(workspace):
    said = run_imported(workspace, "design,seed,job,src,dst,bytes\na,1,j,0,1,5\na,1,j,1,0,6\na,2,j,0,1,7\nb,1,j,0,1,8")
    assert "several runs" in said and [flow["bytes"] for flow in workspace.rows("flows.csv")] == ["5", "6"]
