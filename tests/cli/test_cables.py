"""A real cluster's wiring: ibnetdiscover, and cables as CSV or DOT."""

import re
from collections import Counter

import pytest

# Four hosts on two rails, under two leaves and two spines: a device, its port, the peer, the peer's port and Gb/s.
CABLES = [*((f"dgx{host:02}", f"mlx5_{10 * rail + 2}", f"rail-leaf{rail}", host, 400) for host in range(1, 5)
            for rail in (0, 1)),
          *((f"rail-leaf{leaf}", 10 + 2 * spine + copy, f"spine{spine}", 1 + 2 * leaf + copy, 400)
            for leaf in (0, 1) for spine in (0, 1) for copy in (0, 1))]


def as_csv(cables, heading="Device,Port,Peer,Peer Port,Speed", separator=","):
    return "\n".join([heading, *(separator.join(map(str, cable)) + "G" for cable in cables)])


def as_dot(cables):
    return "graph G {\n// The plan.\n" + "".join(f'"{a}":"{p}" -- "{b}":"{q}" [speed="{rate}000"];\n'
                                                 for a, p, b, q, rate in cables) + "}"


def ib_ports(cables):
    """Each port, from both ends: the type, GUID, description and port of each end, and the width."""
    guids = {}

    def end(name, port):
        kind, description, number = ("H", f"{name} {port}",
                                     1) if name.startswith("dgx") else ("S", f"MF0;{name}:MQM9700/U1", port)
        return kind, guids.setdefault(description, f"{len(guids) + 1:016x}"), description, number

    pairs = [(end(a, p), end(b, q), rate // 100) for a, p, b, q, rate in cables]
    pairs.append((end("spine0", 65), ("H", "f" * 16, "Mellanox Technologies Aggregation Node", 1), 4))
    return sorted(pairs + [(far, near, width) for near, far, width in pairs])


def as_records(cables):
    lines, last = ["# Topology file"], None
    for (kind, guid, description, port), (peer_kind, peer, its_description, its_port), width in ib_ports(cables):
        if guid != last:
            lines += ["", "vendid=0x2c9",
                      f'{"Ca" if kind == "H" else "Switch"}\t65 "{kind}-{guid}"\t# "{description}" lid 1']
        lines.append(f'[{port}]\t"{peer_kind}-{peer}"[{its_port}]\t# lid 3 "{its_description}" lid 2 {width}xNDR s=4')
        last = guid
    return "\n".join(lines)


def as_ports(cables):
    kinds = {"H": "CA", "S": "SW"}
    return "\n".join(f"{kinds[near[0]]} 5 {near[3]} 0x{near[1]} {width}x NDR - {kinds[far[0]]} 6 {far[3]} 0x{far[1]} "
                     f"( '{near[2]}' - '{far[2]}' )" for near, far, width in ib_ports(cables))


def imported(workspace, text, *options):
    (workspace.folder / "wiring.txt").write_text(text)
    (workspace.folder / "wiring.yaml").unlink(missing_ok=True)
    return workspace.fabricsim("import", "wiring.txt", *options)


def described(workspace, text):
    done = imported(workspace, text)
    assert done.returncode == 0, done.stderr
    return workspace.fabricsim("topology", "wiring.yaml").stdout


def counts(said):
    return [int(re.search(rf"^{name} +(\d+)", said, re.MULTILINE)[1])
            for name in ("hosts", "NICs", "switches", "cables")]


@pytest.mark.parametrize("text", [
    as_csv(CABLES), as_dot(CABLES), as_records(CABLES), as_ports(CABLES),
    as_csv(CABLES + [(b, q, a, p, rate) for a, p, b, q, rate in CABLES]),
    "\ufeffRow B\r\n" + as_csv(CABLES, "本端设备;本端端口;对端设备;对端端口;速率", ";").replace("\n", "\r\n"),
    as_dot(CABLES + [(name, "eth0", "oob-1", f"swp{name}", 1) for name in ("dgx01", "spine0")]),
    as_csv(CABLES + [(f"dgx0{host}", "ens1", "front-leaf", host, 25) for host in range(1, 5)]) + "\nspine0,9,N/A,,",
    as_csv([(a, b + ".example" * a.startswith("dgx"), q, p, rate) for a, p, b, q, rate in CABLES],
           "A,B,Port B,Port A,Speed"),
    as_dot(CABLES).replace(' [speed="400000"]', "").replace("{", '{ edge [speed="400G"]; { edge [speed="1G"] }'),
    as_csv(CABLES).replace("\ndgx01,mlx5_12", "\n,mlx5_12") + "\nspine0,9,TBD,,",
    "device,peer,qty\n" + "\n".join(f"{a},{b},{count}" for (a, b), count in Counter(c[:3:2] for c in CABLES).items()),
    as_csv([("not connected", "dgx05", "mlx5_2", "rail-leaf0", 5, 400), *(("Up", *cable) for cable in CABLES)],
           "Status,Device,Port,Peer,Peer Port,Speed"),
    as_dot(CABLES).replace('":"', ":"),
    as_dot([*CABLES, ("spine0", 9, "x", 1, 1), ("spine1", 9, "x", 2, 1)]).replace("}", '"x" [function="fake"] }'),
], ids=["csv", "dot", "records", "ports", "both ends", "saved again", "management", "front end", "domains", "defaults",
        "merged cells", "counts", "statuses", "ports in quotes", "placeholder"])
def test_every_form_gives_the_same_fabric(workspace, text):
    said = described(workspace, text)
    assert counts(said) == [4, 8, 4, 16]
    assert "Found no missing cable" in said and "1.6Tbps each way between dgx01..dgx02" in said


@pytest.mark.parametrize("form", [as_csv, as_records])
def test_what_departs_from_the_pattern_is_pointed_out(workspace, form):
    cables = [(*CABLES[0][:2], *CABLES[1][2:]), (*CABLES[1][:2], *CABLES[0][2:]), (*CABLES[2][:4], 200), *CABLES[3:-1]]
    said = described(workspace, form(cables))
    assert "Miswired rails (2)\n  dgx01.nic1 (mlx5_12) is on rail-leaf0, where 3 of 4 NICs are nic0\n" in said
    assert "Slow links (1)\n  dgx02.nic0--rail-leaf0 runs at 200Gbps, and others like it at 400Gbps\n" in said
    assert "Uneven uplinks (1)\n  rail-leaf1 has 3 uplinks, where most of its tier have 4\n" in said


@pytest.mark.parametrize("heading, delay", [("length", "150ns"), ("Length (km)", "150us"), ("length_cm", "1.5ns")])
def test_a_length_is_in_its_headings_unit(workspace, heading, delay):
    done = imported(workspace, f"device,peer,speed,{heading},colour\nnoob0,sw,1G,30,red\nnoob1,sw,1G,30,red", "-o", "-")
    assert f"delay: {delay}" in done.stdout and "left out the columns 'colour'" in done.stderr


def test_a_workload_gets_gpus_on_the_hosts_that_are_whole(workspace):
    (workspace.folder / "job.txt").write_text("MICRO\n1\nlayer -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8000000 1\n")
    assert "an H100 for each NIC" in imported(workspace, as_csv(CABLES[1:]), "job.txt").stderr
    assert workspace.fabricsim("run", "wiring.yaml", "--no-charts", "-o", workspace.results).returncode == 0
    assert {flow["src"][:5] for flow in workspace.rows("flows.csv")} == {"dgx02", "dgx03", "dgx04"}


def test_a_slow_cable_is_drawn_though_its_host_is_folded_away(workspace):
    imported(workspace, as_csv([(f"gpu{n}", "mlx5_0", "leaf", n, 200 if n == 20 else 400) for n in range(40)]))
    done = workspace.fabricsim("topology", "wiring.yaml", "-o", "out")
    assert (done.returncode, (workspace.folder / "out" / "topology.png").exists()) == (0, True), done.stderr


def test_real_names_are_places(workspace):
    (workspace.folder / "flows.csv").write_text("src,dst,size\nDGX01.mlx5_12,dgx03.nic1,1MB\n")
    assert imported(workspace, as_csv(CABLES), "flows.csv").returncode == 0
    done = workspace.fabricsim("run", "wiring.yaml", "--no-charts", "-o", workspace.results,
                               "--set", "faults.slow={kind: degrade, where: dgx03--rail-leaf1, factor: 25%}",
                               "--set", "jobs.later={kind: incast, size: 1, senders: dgx02..dgx04, start: 1ms}")
    assert done.returncode == 0, done.stderr
    flow = workspace.rows("flows.csv")[0]
    # 1 MB at 100 Gb/s, with its headers.
    assert (flow["src"], flow["dst"], float(flow["fct_us"])) == ("dgx01.nic1", "dgx03.nic1",
                                                                 pytest.approx(85, rel=0.15))


def test_hosts_that_are_numbered_from_one_keep_their_names(workspace):
    said = described(workspace, 'graph { host1:eth1 -- "sw.a":swp1; host2:eth1 -- "sw.a":swp2 [label="10G"] }')
    assert "between host1..host1" in said and "10Gbps" in said
    assert "unknown node 'host0'" in workspace.fabricsim("topology", "wiring.yaml", "--set",
                                                         "topology.at.host0.rate=1Gbps").stderr


def test_a_host_that_lacks_a_cable_comes_last_and_the_stand_in_runs(workspace):
    said = described(workspace, as_records(CABLES[1:]).replace("dgx04 mlx5_12", "localhost mlx5_12"))
    assert counts(said) == [5, 10, 4, 15]
    assert "Missing cables (3)\n  H-" in said and "\n  dgx01 has none on nic0\n" in said
    assert workspace.fabricsim("run", "wiring.yaml", "--no-charts", "--strict").returncode == 0


@pytest.mark.parametrize("text, complaint", [
    (as_csv([*CABLES, ("dgx05", "mlx5_2", "rail-leaf0", 1, 400)]),
     "18:1: port '1' of 'rail-leaf0' has another cable, on line 2"),
    (as_csv(CABLES).replace("400G", "fast", 1), "2:"),
    (as_csv(CABLES).replace("spine", "x"), "could be a host or a switch"),
    (as_csv(CABLES).replace("spine", "gpu").replace("rail-leaf", "gpu-x"), "could be a host or a switch"),
    ("src,dst\na,b\nc,b\n", "--format cables"),
    (as_csv(CABLES, "Device,Port,Peer,Peer Port,Speed (GB/s)"), "bits or bytes"),
    (as_csv(CABLES, "Device,Port,Peer,Peer Port,Status"), "does not say whether the cable works"),
    (as_dot(CABLES)[:-2], "cut short"),
    (as_records(CABLES)[:-25], "cut short"),
])
def test_what_cannot_be_known_is_refused(workspace, text, complaint):
    done = imported(workspace, text)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_format_says_that_two_columns_are_cables(workspace):
    assert imported(workspace, "src,dst\na,b\nc,b\n", "--format", "cables").returncode == 0
    assert counts(workspace.fabricsim("topology", "wiring.yaml").stdout) == [2, 2, 1, 2]
