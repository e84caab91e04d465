"""`fabricsim import`. Expected times are worked out beside each test."""

import random
import re
from itertools import product

import pytest

from conftest import ROOT

SAMPLES = ROOT.parent / "shared" / "samples"
SEEDS = ROOT / "tests" / "fuzz" / "seeds" / "import_fuzz"


def attempt(workspace, files, *options):
    """`files` maps names to their text or bytes."""
    for name, content in files.items():
        (workspace.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return workspace.fabricsim("import", *files, *options)


def scenario(workspace, files, *options):
    """Without its comments, on one line."""
    done = attempt(workspace, files, "-o", "-", *options)
    assert done.returncode == 0, done.stderr
    return " ".join(re.sub(r"(^| )#.*", "", done.stdout, flags=re.M).split())


def simulate(workspace, files, *options):
    """Returns the import's warnings."""
    (workspace.folder / "case.yaml").unlink(missing_ok=True)
    imported = attempt(workspace, files, "-o", "case.yaml", *options)
    assert imported.returncode == 0, imported.stderr
    done = workspace.fabricsim("run", "case.yaml", "--no-charts")
    assert done.returncode == 0, done.stderr
    assert {row["status"] for row in workspace.rows()} == {"ok"}
    return imported.stderr


def spans(workspace):
    """Each named flow's start and end, in microseconds."""
    return {row["name"]: (float(row["start_us"]), float(row["start_us"]) + float(row["fct_us"]))
            for row in workspace.rows("flows.csv")}


def ns3_topology(switches, links):
    """A link is two nodes, and perhaps the rest of its line."""
    nodes = max(max(link[:2]) for link in links) + 1
    lines = [f"{a} {b} {rest[0] if rest else '100Gbps 0.001ms 0'}" for a, b, *rest in links]
    return "\n".join([f"{nodes} {len(switches)} {len(links)}", " ".join(map(str, switches)), *lines, ""])


STAR = ns3_topology([0], [(0, 1), (0, 2), (0, 3)])
TWO_LEAVES = [(0, 4), (1, 4), (2, 5), (3, 5), (4, 6), (5, 6)]


def tree(pods, cores_of):
    """Pods of 2 leaves and 2 spines, with 2 hosts on a leaf. The switches are numbered from the top down."""
    core, spine, leaf = 4 * pods, 4 * pods + 4, 6 * pods + 4
    links = [(host, leaf + host // 2) for host in range(4 * pods)]
    links += [(leaf + 2 * pod + a, spine + 2 * pod + b) for pod, a, b in product(range(pods), (0, 1), (0, 1))]
    links += [(spine + index, core + other) for index in range(2 * pods) for other in cores_of(index)]
    return ns3_topology(range(core, leaf + 2 * pods), links)


@pytest.mark.parametrize("text, expected", [
    (STAR, "kind: single-switch, hosts: 3, link: {rate: 100Gbps, delay: 1us}"),
    (ns3_topology([4, 5, 6], TWO_LEAVES), "kind: leaf-spine leaves: 2 spines: 1 hosts_per_leaf: 2"),
    (ns3_topology([4, 5, 6], TWO_LEAVES + [(4, 6), (5, 6)]), "uplink: {rate: 100Gbps, delay: 1us, count: 2}"),
    (ns3_topology([2, 3], [(0, 2), (0, 3), (1, 2), (1, 3)]), "kind: multi-plane, planes: 2, leaves: 1, spines: 0"),
    (tree(4, lambda spine: (spine % 2, spine % 2 + 2)), "kind: fat-tree k: 4"),
    (tree(3, lambda spine: (spine % 2, spine % 2 + 2)), "kind: clos pods: 3 leaves_per_pod: 2 spines_per_pod: 2"),
    (tree(2, lambda spine: range(4)), "core_wiring: full"),
    # One pod's spines are joined to the cores another way round.
    (tree(4, lambda spine: (2 * spine, 2 * spine + 1) if spine < 2 else (spine % 2, spine % 2 + 2)), "kind: graph"),
    # The same shape as a leaf-spine, but its hosts do not fill the leaves in order.
    (ns3_topology([4, 5, 6], [(0, 4), (2, 4), (1, 5), (3, 5), (4, 6), (5, 6)]), "host2--switch4, host1--switch5"),
    (ns3_topology([2, 3], [(0, 2), (1, 3, "25Gbps 2us 0"), (2, 3)]), "switch2--switch3"),
    (ns3_topology([0], [(0, 1), (0, 2, "25Gbps 5us 0"), (0, 3)]), "at: {host1--switch0: {rate: 25Gbps, delay: 5us}}"),
    (ns3_topology([], [(0, 1)]), "links: [host0--host1]"),
])
def test_a_link_list_becomes_the_simplest_kind_with_the_same_wiring(workspace, text, expected):
    assert expected in scenario(workspace, {"net.txt": text})


@pytest.mark.parametrize("seed", range(8))
def test_every_cable_is_where_the_comment_says(workspace, seed):
    """Whatever the switches' numbers, the links' order and their rates, and with or without a stray cable."""
    chance = random.Random(seed)
    lines = tree(4, lambda spine: (spine % 2, spine % 2 + 2)).splitlines()[2:] + ["16 17"] * (seed % 2)
    number = list(range(16)) + chance.sample(range(16, 36), 20)
    links = [(*(number[int(end)] for end in line.split()[:2]), f"{chance.choice([25, 100, 100])}Gbps 1us 0")
             for line in chance.sample(lines, len(lines))]
    assert attempt(workspace, {"net.txt": ns3_topology(range(16, 36), links)}).returncode == 0
    text = (workspace.folder / "net.yaml").read_text().replace("\n# ", " ")
    assert ("kind: graph" if seed % 2 else "kind: fat-tree") in text

    names = {}
    for first, last, stem, start in re.findall(r"(\d+)(?:-(\d+))? (?:is|are) ([a-z]+)(\d+)", text):
        for offset in range(int(last or first) - int(first) + 1):
            names[int(first) + offset] = f"{stem}{int(start) + offset}"
    dot = workspace.fabricsim("topology", "net.yaml", "--dot").stdout
    drawn = re.findall(r'"(\w+)" -- "(\w+)" .tooltip="(\w+)', dot)
    assert sorted((*sorted([a, b]), rate) for a, b, rate in drawn) == sorted(
        (*sorted([names[a], names[b]]), rest.split()[0]) for a, b, rest in links)


def test_ns3_nodes_units_and_start_times(workspace):
    flows = "2\n1 2 3 100 10000000 2\n3 1 3 100 1000 2.005\n2 3 3 100 1000 3\nFirst line: # of flows\n"
    warnings = simulate(workspace, {"flow.txt": flows, "net.txt": STAR})
    assert "flow.txt:4:1: the first line declares 2 flows, so the 1 after that is left out" in warnings
    assert "the 1 after that is left out" in (workspace.folder / "case.yaml").read_text()
    long, short = workspace.rows("flows.csv")
    assert [(row["src"], row["dst"], float(row["start_us"])) for row in (long, short)] == [
        ("host0", "host1", 2_000_000), ("host2", "host0", 2_005_000)]
    # 1,048 bytes take 83.84 ns a link and an ACK's 60 take 4.8 ns. Four cables of 1 us, and 1 us to post the flow.
    assert float(short["fct_us"]) == pytest.approx(5 + 2 * 0.08384 + 2 * 0.0048)
    assert float(long["fct_us"]) == pytest.approx(float(short["fct_us"]) + 9_999 * 0.08384)


def test_ns3_error_rates_drop_on_their_link_in_both_directions(workspace):
    net = ns3_topology([0], [(0, 1), (0, 2, "100Gbps 1us 0.01"), (0, 3)])
    simulate(workspace, {"net.txt": net, "flow.txt": "1\n1 2 3 100 5000000 0\n"})
    ports = {(row["node"], row["peer"]): row for row in workspace.rows("ports.csv")}
    assert {key for key, row in ports.items() if int(row["drops_fault"])} == {
        ("host1", "switch0"), ("switch0", "host1")}
    arrived = int(ports["switch0", "host1"]["tx_bytes"]) / 1048
    assert int(ports["host1", "switch0"]["drops_fault"]) == pytest.approx(0.01 * arrived, rel=0.35)
    everywhere = ns3_topology([0], [(0, host, "100Gbps 1us 1e-4") for host in (1, 2)])
    assert '{kind: loss, rate: 0.0001, where: "*"}' in scenario(workspace, {"net.txt": everywhere})


def test_ns3_priorities_become_classes(workspace):
    text = scenario(workspace, {"flow.txt": "2\n0 1 3 100 1000 0\n1 0 5 100 2000 0\n"})
    assert "flow-class3: kind: flows flows: - {from: host0" in text
    assert "flow-class5: kind: flows class: 5 flows: - {from: host1" in text


def test_a_size_distribution_in_percent_or_in_shares(workspace):
    percent = {"sizes.txt": "0 0\n10000 50\n90000 100\n"}
    assert scenario(workspace, percent) == scenario(workspace, {"sizes.txt": "0 0\n1e4 0.5\n9e4 1.0\n"})
    warnings = simulate(workspace, percent, "--set", "jobs.sizes.duration=2ms")
    assert "has no load or duration" in warnings and "one switch with 16 hosts" in warnings
    # The mean is 0.5 x 5,000 + 0.5 x 50,000 bytes, and 16 hosts offer 30 Gb/s each for 2 ms.
    sizes = [int(row["bytes"]) for row in workspace.rows("flows.csv")]
    assert sum(sizes) / len(sizes) == pytest.approx(27_500, rel=0.05)
    assert sum(sizes) == pytest.approx(120e6, rel=0.07)


def matrix(*lines, nodes=16):
    def count(mark):
        return sum(mark in line for line in lines)

    header = [f"Nodes {nodes}", f"Connections {count('->')}", f"Triggers {count('trigger id')}"]
    return "\n".join([*header, f"Failures {count('failure')}", *lines, ""])


def test_htsim_tiers_bundles_and_latencies(workspace):
    files = {"tree.topo": (SEEDS / "htsim.topo").read_text(), "one.cm": matrix("0->15 id 1 start 7 size 36")}
    assert ("pods: 4 leaves_per_pod: 2 spines_per_pod: 2 cores: 2 hosts_per_leaf: 2 link: {rate: 100Gbps, delay: 1us} "
            "uplink: {rate: 50Gbps, delay: 500ns, count: 2}") in scenario(workspace, files)
    assert "tree.topo:9:10: queue sizes are left out" in simulate(workspace, files)
    # Each way has 7 us of cable and two spines of 0.3 us. A byte takes 0.64 ns over the six links, and the packet and
    # its ACK have 100 and 64. Posting takes 1 us.
    assert spans(workspace)["1"] == pytest.approx((7, 7 + 1 + 2 * 7.6 + 164 * 0.00064))


def test_htsim_triggers_give_the_times_that_htsim_does(workspace):
    flows = matrix("0->1 id 1 start 0 size 1000000 send_done_trigger 1",
                   "2->3 id 2 start 40 size 2000000 send_done_trigger 1",
                   "4->15 id 3 trigger 1 size 500000 send_done_trigger 2",
                   "6->7 id 4 trigger 1 size 3000000 send_done_trigger 2",
                   "8->9 id 5 trigger 2 size 1000000", "10->13 id 6 trigger 2 size 1000000",
                   "trigger id 1 multishot", "trigger id 2 barrier count 2")
    simulate(workspace, {"chain.cm": flows}, "--set", "host.latency=0")
    # As printed by htsim_uec -mtu 4160 -linkspeed 100000 (ultraethernet/uet-htsim at 40ccb05).
    ends = [end for _, end in spans(workspace).values()]
    assert ends == pytest.approx([85.5974, 206.847, 139.922, 454.943, 540.54, 549.892], abs=0.01)


@pytest.mark.parametrize("fidelity", ["packet", "flow"])
def test_htsim_triggers_fire_on_arrival_or_at_their_count(workspace, fidelity):
    flows = matrix("0->1 id 1 start 0 size 100000 recv_done_trigger 1 send_done_trigger 2",
                   "2->3 id 2 start 0 size 300000 send_done_trigger 2",
                   "4->5 id 3 start 0 size 900000 send_done_trigger 2",
                   "6->7 id 4 trigger 1 size 1000", "8->9 id 5 trigger 2 size 1000 send_done_trigger 3",
                   "10->11 id 6 trigger 3 size 1000", "12->13 id 7 trigger 3 size 1000 prio 5",
                   "14->15 id 8 trigger 4 size 1000", "trigger id 1 oneshot", "trigger id 2 barrier count 2",
                   "trigger id 3 oneshot", "trigger id 4 oneshot")
    warnings = simulate(workspace, {"chain.cm": flows}, "--set", f"fidelity={fidelity}")
    assert "chain.cm:12:1: left out 1 flow that would wait for ever" in warnings and "`prio` is left out" in warnings
    times = spans(workspace)
    assert times["4"][0] == pytest.approx(times["1"][1] - 2, abs=0.02)  # The ACK has two cables to cross.
    assert times["5"][0] == pytest.approx(times["2"][1])
    assert times["6"][0] == times["7"][0] == pytest.approx(times["5"][1])
    assert "8" not in times


def test_htsim_messages_of_one_connection_keep_their_order(workspace):
    warnings = simulate(workspace, {"reuse.cm": matrix(*["0->1 id 1 msg start 0 size 4086"] * 2, nodes=2)})
    assert "connections are not reused" in warnings
    assert spans(workspace)["1-2"][0] == pytest.approx(spans(workspace)["1"][1])


def test_an_htsim_failure_takes_one_uplink_down(workspace):
    flows = matrix("0->15 start 0 size 2000000", "failure switch_type AGG switch_id 1 link_id 0")
    simulate(workspace, {"cut.cm": flows})
    sent = {row["peer"]: int(row["tx_bytes"]) for row in workspace.rows("ports.csv") if row["node"] == "spine1"}
    assert sent["core2"] == 0 < sent["core3"]


def simai_topology(servers, gpu_type="A100"):
    """Two GPUs in a server, each on the leaf of its rail, under one spine."""
    gpus, leaf = 2 * servers, 3 * servers
    links = [f"{gpu} {gpus + gpu // 2} 2400Gbps 0.000025ms 0" for gpu in range(gpus)]
    links += [f"{gpu} {leaf + gpu % 2} 100Gbps 0.0005ms 0" for gpu in range(gpus)]
    links += [f"{leaf + rail} {leaf + 2} 100Gbps 0.0005ms 0" for rail in (0, 1)]
    header = [f"{leaf + 3} 2 {servers} 3 {len(links)} {gpu_type}", " ".join(map(str, range(gpus, leaf + 3)))]
    return "\n".join(header + links)


def aicb(rows, tp=1, ep=1, pp=1, gpus=4):
    return (f"HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: {tp} ep: {ep} pp: {pp} vpp: 1 ga: 1 "
            f"all_gpus: {gpus} checkpoints: 0 checkpoint_initiates: 0\n{len(rows)}\n" + "\n".join(rows))


def test_simai_nvswitches_become_hosts_and_its_gpus_nics(workspace):
    files = {"net": simai_topology(4), "flows.csv": "src,dst,size\n1,6,1000\n"}
    text = scenario(workspace, files)
    assert "kind: rail hosts: 4 spines: 1 oversubscription: 4 hosts_per_leaf: 4" in text
    assert "host: {kind: a100, gpus: 2, nvlink: 2.4Tbps, nvlink_efficiency: 100%}" in text
    assert "{from: host0.nic1, to: host3.nic0, size: 1kB}" in text
    warnings = simulate(workspace, {"net": simai_topology(2, "H20")})
    assert "NVLink's delay is left out" in warnings and "no host with 'H20' GPUs" in warnings


def test_aicb_collectives_run_in_their_groups(workspace):
    net = ns3_topology([8], [(host, 8) for host in range(8)])
    for row, peers, sent in [("x -1 0 ALLGATHER 800000 0 NONE 0 0 NONE 0 0", {1}, 400_000),
                             ("x -1 0 NONE 0 0 ALLTOALL_EP 800000 0 NONE 0 0", {2}, 400_000),
                             ("x -1 0 NONE 0 0 NONE 0 0 ALLREDUCE_DP_EP 800000 0", {4}, 800_000),
                             ("x -1 0 NONE 0 0 NONE 0 0 ALLTOALL 800000 0", {2, 4, 6}, 600_000)]:
        files = {"net.txt": net, "step.txt": aicb([row], tp=2, ep=2, gpus=8)}
        simulate(workspace, files, "--set", "nccl.protocol=simple")
        own = [flow for flow in workspace.rows("flows.csv") if flow["src"] == "host0" and int(flow["bytes"])]
        assert {flow["dst"] for flow in own} == {f"host{peer}" for peer in peers}
        assert sum(int(flow["bytes"]) for flow in own) == sent


def test_aicb_gradients_overlap_compute_and_activations_do_not(workspace):
    def step_us(*rows):
        simulate(workspace, {"net.txt": STAR, "step.txt": aicb(rows, ep=2, gpus=2)})
        return float(workspace.rows()[0]["step_us"])

    compute = "first -1 100000 NONE 0 2000000 NONE 0 300000 NONE 0 100"
    assert step_us(compute, compute) == pytest.approx(4800)
    # Each of 2 ranks sends 10,000 packets of 83.84 ns, and acknowledges as many in 4.8 ns each.
    assert step_us("last -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 10000000 0") == pytest.approx(886, rel=0.02)
    # The last layer's gradients come first, and hide behind the first layer's 2,300 us.
    assert step_us(compute, "last -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 10000000 0") == pytest.approx(2400)
    blocking = step_us(compute, "last -1 0 NONE 0 0 ALLREDUCE_EP 10000000 0 NONE 0 50000")
    assert blocking == pytest.approx(2400 + 886 + 50, abs=20)


def test_aicb_repeats_are_folded_and_the_pipeline_is_named(workspace):
    rows = [f"layer -1 {time} NONE 0 0 NONE 0 0 NONE 0 0" for time in [5000] + [1000, 2000] * 3 + [7000]]
    files = {"step.txt": aicb(rows, tp=2, pp=4, gpus=64)}
    assert ("hosts: 2 gpus_per_host: 8 parallel: {tp: 2, ep: 1} blocks: - layers: - {forward: 5us} "
            "- repeat: 3 layers: - {forward: 1us} - {forward: 2us} - layers: - {forward: 7us}"
            ) in scenario(workspace, files)
    assert "one of 4 pipeline stages" in simulate(workspace, files)
    assert float(workspace.rows()[0]["step_us"]) == pytest.approx(21)


CLEAN = "name,src,dst,size,start_us,after\na,0,1,1500000,0,\nb,2,1,4000,1200.5,a\n"


@pytest.mark.parametrize("typed", [
    CLEAN.encode("utf-16"),
    "\ufeff" + CLEAN.replace("\n", "\r"),
    CLEAN.replace(",", ";"),
    CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    CLEAN.replace(",", "，"),
    CLEAN.replace("b,2,", "b，２，"),
    "sep=,\nFlows from A to B, by size\n\n" + CLEAN.replace("\nb", "\n,,,\n\n# late\nb") + "Total,2,2,1504000\n",
    'Name, Source, Destination, "Size (MB)", Start [ms], After\n"a", host0, HOST1, "1.5",,\nb, 2, 1, 4 kB, 1.2005, a',
    'id,from,to,bytes,start,after\na,0,1,"1,500,000",0\nid,from,to,bytes,start,after\nb,2,1,4 000,"1,200.5 µs",a',
    "名称，源，目的，大小（字节），开始时间，依赖\na，0，1，1.5e6，0\nb，2，1，4000，1.2005毫秒，a\n",
    "name,src,dst,size,start,after\n,-,-,kB,seconds\na,0,1,1500,0\nb,2,1,4,0.0012005,a\n",
    "| name | src | dst | size | start_us | after |\n|-|-|-|-|-|-|\n| a | 0 | 1 | 1.5MB |\n|b|2|1|4kB|1200.5|a|",
    "2025\n" + CLEAN,
    "# " + CLEAN,
    "```csv\n" + CLEAN + "```\n",
    "name src dst size startUs after\na 0 1 1500000 0\nb  2  1  4 kB  1200.5  a\n",
])
def test_a_csv_as_people_type_it(workspace, typed):
    assert scenario(workspace, {"flows.csv": typed}).endswith(
        "- {name: a, from: host0, to: host1, size: 1500kB} "
        "- {name: b, from: host2, to: host1, size: 4kB, start: 1.2005ms, after: a}")


@pytest.mark.parametrize("seed", ["ns3-topology.txt", "ns3-flows.txt", "ns3-sizes.txt", "simai-topology.txt",
                                  "htsim.topo", "htsim.cm", "aicb.txt"])
def test_the_other_formats_as_people_type_them(workspace, seed):
    clean = (SEEDS / seed).read_text()
    full_width = "".join(chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in clean)
    expected = scenario(workspace, {seed: clean})
    for typed in [clean.replace("\n", "\r\n").encode("utf-16"), "\ufeff" + clean.replace("\n", "\r"), clean.lower(),
                  "# src,dst,size\n\n" + clean.replace(" ", "\t").replace("\n", " \n\n"),
                  full_width.replace(" ", "\u3000"),
                  re.sub(r"(?<!\S)([\d.]+)(?!\S)", r'"\1"', clean), re.sub(r"(\d)(Gbps|ms|ns)\b", r"\1 \2", clean)]:
        assert scenario(workspace, {seed: typed}) == expected


def test_rows_that_are_not_flows_are_named(workspace):
    done = attempt(workspace, {"flows.csv": CLEAN + "#3,1,0,5\n合计,3,2,1504005\n"})
    assert "flows.csv:4:1: rows that begin with # are left out" in done.stderr
    assert "flows.csv:5:1: left out the last row, which is a total" in done.stderr


def test_a_runs_own_flows_import(workspace):
    simulate(workspace, {"flows.csv": CLEAN})
    first = spans(workspace)
    simulate(workspace, {"again.csv": (workspace.results / "flows.csv").read_text()})
    assert spans(workspace) == first


def test_an_nccl_tests_log_may_have_any_line_ends_or_stray_bytes(workspace):
    row = "1048576 262144 float sum -1 100.0 10.49 19.66 0 100.0 10.49 19.66 0"  # 16 ranks
    outputs = set()
    for log in [f"# log\n{row}\n".encode(), f"# log\r{row}\r".encode(), f"# log\r\n{row}\r\n".encode("utf-16"),
                f"# caf\xe9\n{row}\n".encode("latin-1")]:
        (workspace.folder / "real.log").write_bytes(log)
        done = workspace.fabricsim("nccl-test", "all_reduce", "--hosts", "2", "--compare", "real.log")
        assert done.returncode == 0, done.stderr
        outputs.add(done.stdout)
    assert len(outputs) == 1


def test_names_of_the_users_own_survive(workspace):
    names = ["备份，第一", 'a: "b" #c', "null", "[x]"]
    cells = [name.replace('"', '""') for name in names]
    rows = [f'"{name}",甲,乙,1000,"{earlier}"' for name, earlier in zip(cells, [""] + cells)]
    warnings = simulate(workspace, {"流量 v1.2.csv": "\n".join(["name,src,dst,size,after,备注", *rows])})
    assert "甲 is host0, 乙 is host1" in warnings and "left out the column '备注'" in warnings
    assert list(spans(workspace)) == names
    assert spans(workspace)["[x]"][0] == pytest.approx(spans(workspace)["null"][1])


TOPO = (SEEDS / "htsim.topo").read_text()


@pytest.mark.parametrize("text, messages", [
    ("", ["1:1: the file is empty"]),
    ("0,1,1000\n", ["1:1: this is not a file that can be imported", "header such as src,dst,size"]),
    ("src,dst\n0,1\n", ["1:1: size: no column has this heading"]),
    ("src;dst;size_MB\n0;1;1,5\n0;1;-1\n2;2;1\n0;1;NaN\n0;1;1e30\n-1;1;0\n",
     ["2:5: size_MB: '1,5' has a comma", "3:5: size_MB: -1MB is too small", "4:1: this flow goes to its own sender",
      "5:5: size_MB: 'NaN' is not a number", "6:5: size_MB: '1e30MB' is too large", "7:1: src: -1 is too small",
      "7:6: size_MB: 0MB is too small"]),
    ("src,dst,size\n0,1,1,5\n", ["2:7: this row has 4 cells", "1,5"]),
    ("src;dst;size\n0;1;2.000\n0;1;5Mb\n", ["2:5: size: '2.000' has a point", "3:5: size: '5Mb' could mean bits"]),
    ("src,dst,size,start\n0,1,1,5\n", ["2:7: start: '5' has no unit"]),
    ("src,dst,size\n0,hots1,1\n", ["2:3: dst: 'hots1' is not written as the first host is"]),
    ("src,dst,size\n0,999999,1\n", ["2:3: this needs 1000000 NICs"]),
    ('src,dst,size\n0,1,"5\n', ["2:1: a quote opens in this row and is not closed"]),
    ("name,src,dst,size,after\na,0,1,1,b\nb,0,1,1,a\n", ["2:9: after: this leads to a cycle"]),
    ("name,src,dst,size,after\na,0,1,1,c\na,0,1,1\n", ["2:9: after: no flow is called 'c'", "3:1: name: another flow"]),
    ("src,dst,size\n" + "0,1,x\n" * 1000, ["21:5: size", "there are more errors"]),
    ("99999999999 1 4000000000\n0\n0 1 1Gbps 1us 0\n", ["1:1: nodes: 99999999999 is too large", "1:15: links"]),
    ("1000000 1 4000000\n0\n0 1 1Gbps 1us 0\n", ["1:1: links: 4000000 are declared, but the file ends after 1"]),
    ("3 1 3\n0\n0 3 0Gbps -1us 2\n1 1 400GB 1us 0\n0 2 1Gbps\n",
     ["3:3: node: 3 is too large", "3:5: rate: 0Gbps is too small", "3:11: delay", "3:16: error_rate",
      "4:3: node: this joins node 1 to itself", "4:5: rate: '400GB' could mean", "5:5: this line has 3 fields"]),
    ("4 2 2\n0\n0 1 1Gbps 1us 0\n0 2 1Gbps 1us 0\n", ["3:1: switch: the first line declares 2, but 1"]),
    ("4000000000\n0 1 3 100 1 0\n", ["1:1: flows: 4000000000 is too large"]),
    ("2\n0 1 9 100 0 inf\n", ["2:5: priority", "2:11: bytes", "2:13: start_seconds", "the file ends after 1"]),
    ("0 0\n100 60\n50 40\n", ["3:1: bytes: this is less", "3:4: cumulative_percent: this is less"]),
    ("0 0\n100 60\n", ["2:5: cumulative_percent: the last must be 100"]),
    (TOPO.replace("Radix_Up 4", "Radix_Op 4"), ["7:1: unknown key 'Radix_Op' here; did you mean 'Radix_Up'?"]),
    (TOPO.replace("Nodes 16", "Nodes 32"), ["20:12: Radix_Down: this must be 8"]),
    (TOPO.replace("Podsize 4", "Podsize 0"), ["3:9: Podsize: 0 is too small"]),
    (matrix("0->16 start 0 size 1", "0->1 size 1", "0->1 trigger 4 size 1", "0->1 start 0 sise 1",
            "trigger id 1 barrier"),
     ["5:4: destination: 16 is too large", "6:1: start: a flow needs either", "7:14: trigger: 4 is not defined",
      "8:14: unknown word 'sise'; did you mean 'size'?", "9:1: trigger: write"]),
    ("Nodes 2\nConnections 3\n0->1 start 0 size 1\n", ["2:13: Connections: the header declares 3, but the file has 1"]),
    (matrix("0->1 start 0 size 1", "failure switch_type AGG switch_id 8 link_id 0"),
     ["6:1: failure: the topology has 8"]),
    (aicb(["x -1 -5 ALLREDUSE 1 0 NONE 0 0 NONE 0 0"]), ["3:6: forward: -5ns is too small", "3:9: forward: unknown"]),
    (aicb(["x -1 0 NONE 0 0 NONE 0 0 NONE 0 0"], tp=3), ["1:1: all_gpus: 4 must be a multiple"]),
    (simai_topology(2).replace("9 2 2 3", "9 3 2 3"), ["1:1: nodes: less the switches, 4 GPUs are left"]),
], ids=lambda value: value[0][:40] if isinstance(value, list) else "")
def test_bad_input_is_refused_with_its_places(workspace, text, messages):
    done = attempt(workspace, {"bad.txt": text})
    assert done.returncode == 2
    assert all(line.startswith("error: bad.txt:") for line in done.stderr.splitlines())
    assert [message for message in messages if message not in done.stderr] == [], done.stderr
    assert not (workspace.folder / "bad.yaml").exists()


def test_files_must_fit_together_and_every_file_is_heard(workspace):
    done = attempt(workspace, {"flow.txt": "1\n0 4 3 100 1 0\n", "a.txt": STAR, "b.txt": STAR})
    assert done.returncode == 2
    assert "flow.txt:2:1: source: node 0 of a.txt is a switch" in done.stderr
    assert "flow.txt:2:3: destination: node 4 is not among the 4 of a.txt" in done.stderr
    assert "b.txt: this is a topology, and so is a.txt" in done.stderr
    apart = ns3_topology([2, 3], [(0, 2), (1, 3)])
    done = attempt(workspace, {"apart.txt": apart, "flow.txt": "1\n0 1 3 100 1 0\n"})
    assert done.returncode == 2 and "flow.txt:2:1" in done.stderr and "unreachable" in done.stderr
    assert "missing.cm: cannot read" in workspace.fabricsim("import", "missing.cm").stderr


def test_it_names_the_output_and_never_overwrites(workspace):
    assert "Wrote flows.yaml" in attempt(workspace, {"flows.csv": CLEAN}).stdout
    (workspace.folder / "flows.yaml").write_text("mine")
    done = attempt(workspace, {"flows.csv": CLEAN})
    assert done.returncode == 2 and "cannot write flows.yaml: File exists" in done.stderr
    assert (workspace.folder / "flows.yaml").read_text() == "mine"


def test_set_is_checked_and_written_into_the_scenario(workspace):
    options = ["--set", "topology=leaf-spine-64", "--set", "repeats=2", "--set", "sweep.transport.qps=[1, 2]"]
    assert "stands in" not in simulate(workspace, {"flows.csv": CLEAN}, *options)
    assert len(workspace.rows()) == 4 and "spine0" in {row["node"] for row in workspace.rows("ports.csv")}
    done = attempt(workspace, {"flows.csv": CLEAN}, "--set", "topology.hots=4")
    assert done.returncode == 2 and "did you mean 'hosts'" in done.stderr
    assert not (workspace.folder / "flows.yaml").exists()


@pytest.mark.parametrize("job, message", [
    ("kind: flows, flows: [{from: host0, to: host1, size: 1, awaits: x}]", "no flow of this job raises 'x'"),
    ("kind: flows, flows: [{from: host0, to: host1, size: 1, awaits: x, on_end: x}]", "would never start"),
    ("kind: flows, flows: [{from: host0, to: host1, size: 1, awaits: x, on_end: x, times: 2}]", "raised only 1 time"),
    ("kind: flows, flows: [{from: host0, to: host1, size: 1, times: 2}]", "this needs `awaits`"),
    ("kind: replay, blocks: [{layers: [{forward: [1ms, all-reduce]}]}]", "needs its kind and its size"),
    ("kind: replay, blocks: [{repeat: 1000000000, layers: [{forward: 1ms}]}]", "over 1000000 layers"),
])
def test_signals_and_layers_are_checked_in_any_scenario(workspace, job, message):
    done = workspace.run(f"topology: one-switch\njobs: {{a: {{{job}}}}}\n")
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the other simulators' sample files are not beside the checkout")
@pytest.mark.parametrize("names, time_us", [
    ("ns3-rdma/topology.txt", None),
    ("ns3-rdma/fat.txt", None),
    ("ns3-rdma/flow.txt", None),
    ("ns3-rdma/FbHdp_distribution.txt", None),
    ("ns3-rdma/WebSearch_distribution.txt", None),
    ("ns3-rdma/fat.txt ns3-rdma/WebSearch_distribution.txt", None),
    ("ns3-rdma/topology.txt ns3-rdma/flow.txt", 400_000 * 0.08384),  # Two flows of 200 MB share one link.
    ("htsim/fat_tree_1024.topo", None),
    ("htsim/fat_tree_128_4os.topo", None),
    ("htsim/leaf_spine_tiny.topo", None),
    ("htsim/incast_128.cm", None),
    ("htsim/alltoall_serial_16n.cm", None),
    ("htsim/leaf_spine_tiny.topo htsim/alltoall_serial_16n.cm", None),
    ("htsim/perm_128n_128c_2MB.cm", 206.3),  # These three are htsim_uec's own times.
    ("htsim/fat_tree_128_4os.topo htsim/perm_128n_128c_2MB.cm", 750.4),
    ("htsim/fat_tree_128_4os.topo htsim/incast_128.cm", 21_041.6),
    ("simai/microAllReduce.txt", 2 * 556 + 80 * 2**20 * 1.75 / 369e3),  # Compute, and 80 MiB at NVLink's 369 GB/s.
    ("simai/workload_analytical.txt", None),
])
def test_real_files_import_and_run(workspace, names, time_us):
    simulate(workspace, {name.split("/")[1]: (SAMPLES / name).read_bytes() for name in names.split()})
    assert time_us is None or float(workspace.rows()[0]["time_us"]) == pytest.approx(time_us, rel=0.06)
