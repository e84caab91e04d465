import re
from xml.etree import ElementTree

import pytest
from conftest import LOSSY, SMALL

# Three senders overrun host3's port, and nothing but PFC slows them.
CONGESTED = """\
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, link: {rate: 100Gbps, delay: 1us}}
switch: {buffer: 2MiB, ecn: {kmin: 30kB, kmax: 90kB}}
transport: {kind: rocev2, cc: none}
jobs:
  crowd: {kind: incast, receiver: host3, senders: [host0, host1, host2], size: 2MB}
faults:
  dim-optic: {kind: degrade, where: leaf1--host3, factor: 50%, start: 200us, end: 300us}
"""

PIPELINE = """\
topology: {kind: rail, hosts: 2, link: {rate: 400Gbps, delay: 500ns}}
host: h100
jobs:
  train: {kind: training, model: llama3-8b, parallel: {tp: 8, pp: 2}, sequence: 1024, global_batch: 3}
fidelity: flow
"""


def draw(workspace, text):
    done = workspace.fabricsim("run", workspace.write(text), "-j", 1)
    assert (done.returncode, "Traceback" in done.stderr, "could not be drawn" in done.stderr) == (0, False, False)
    return {path.stem for path in (workspace.results / "charts").glob("*.png")}


def words_in(workspace, name):
    root = ElementTree.parse(workspace.results / "charts" / f"{name}.svg").getroot()
    return " ".join(element.text or "" for element in root.iter("{http://www.w3.org/2000/svg}text"))


def missing_from(workspace, name, *expected):
    return [words for words in expected if words not in words_in(workspace, name)]


def test_a_loss_sweep_is_drawn_absolute_and_relative_with_timeouts_and_failures(workspace):
    assert draw(workspace, LOSSY.replace("2%", "100%") + "title: Costs $1 & <more> $2") >= {
        "relative-throughput", "throughput"}
    starts = [(workspace.results / "charts" / f"throughput.{kind}").read_bytes()[:4] for kind in ("png", "pdf")]
    assert starts == [b"\x89PNG", b"%PDF"]
    assert not missing_from(workspace, "throughput", "Costs $1 & <more> $2", "Goodput (Gb/s)", "log scale",
                            "RoCE, plain", "timeout 4 ms", "timeout ≥ 100 µs", "✖ failed", "Mean of 3 seeds")
    assert "its own run at zero loss" in words_in(workspace, "relative-throughput")


def test_without_a_sweep_each_job_gets_bars_and_a_healthy_run_nothing_else(workspace):
    ping = "  ping: {kind: flows, after: copy, flows: [{from: host1, to: host2, size: 1}]}\n"
    assert draw(workspace, SMALL + ping) == {"copy-throughput", "ping-time"}
    assert "Completion time of “ping” is" in words_in(workspace, "ping-time")


def test_bars_of_times_far_apart_get_a_log_scale(workspace):
    draw(workspace, SMALL.replace("1MB", "1") + "designs: {near: {}, far: {topology: {link: {delay: 1ms}}}}")
    assert "log scale" in words_in(workspace, "time")


def test_a_new_run_removes_the_old_charts_and_no_other_file(workspace):
    assert draw(workspace, SMALL.replace("1MB", "1")) == {"time"}
    (workspace.results / "charts" / "mine.png").write_text("mine")
    draw(workspace, SMALL)
    assert sorted(path.name for path in (workspace.results / "charts").glob("[!.]*")) == [
        "mine.png", "throughput.pdf", "throughput.png", "throughput.svg"]


def test_report_draws_saved_results_and_two_keys_make_a_heat_map(workspace):
    workspace.run(LOSSY, "--set", "sweep.designs.MetaRoCE.transport.paths=[1, 8]")
    assert not (workspace.results / "charts").exists()
    assert workspace.fabricsim("report", workspace.results).returncode == 0
    assert "MetaRoCE, 8 paths" in words_in(workspace, "throughput")
    assert not missing_from(workspace, "throughput-heatmap", "Packet loss", "Number of paths", "0.1%")


def test_congestion_is_drawn_over_time_over_the_fabric_and_over_the_flows(workspace):
    draw(workspace, CONGESTED + "charts: [{kind: topology, metric: pauses}]")
    assert not missing_from(workspace, "queues", "Kmin 30 kB, Kmax 90 kB", "Time paused", "dim-optic")
    assert not missing_from(workspace, "timeline", "Throughput", "dim-optic")
    assert not missing_from(workspace, "topology-pauses", "spine0", "host3", "Time paused")
    assert "time spent paused" in words_in(workspace, "time-spent")
    # Of three flows, the 99th percentile is the slowest.
    slowest = max(float(row["fct_us"]) for row in workspace.rows("flows.csv"))
    assert 100 < slowest < 1000
    assert f"99% of flows finish within {slowest:.0f} µs" in words_in(workspace, "cdf")


def test_training_gets_its_step_in_parts_and_its_ranks(workspace):
    assert draw(workspace, PIPELINE) == {"throughput", "steps", "ranks"}
    assert not missing_from(workspace, "steps", "compute", "bubbles and stragglers", "Step time")
    assert not missing_from(workspace, "ranks", "Rank", "bubbles and stragglers")


def test_requested_charts_come_first_with_their_own_titles_and_an_empty_one_is_explained(workspace):
    done = workspace.fabricsim("run", workspace.write(SMALL + """\
sweep: {transport.mtu: [1kB, 4kB]}
charts:
  - {kind: curve, metric: packets, title: _Fewer $big$ packets}
  - {kind: ranks}
"""))
    assert [line.split()[1].split("/")[-1] for line in done.stdout.splitlines() if line.startswith("Chart:")] == [
        "packets.png", "throughput.png"]
    assert "_Fewer $big$ packets" in words_in(workspace, "packets")
    # 1 MB in packets of 1 kB and of 4 kB.
    assert "Raising the MTU from 1 kB to 4 kB changes packet count from 1,000 to 250" in done.stdout
    assert "nothing for chart 2 (ranks)" in done.stderr


def svg_of(workspace, name):
    return (workspace.results / "charts" / f"{name}.svg").read_text(encoding="utf-8")


def test_the_pause_path_runs_from_the_hot_receiver_to_the_victim(workspace):
    assert workspace.fabricsim("run", "victim-flow", "--set", "repeats=1", "-o", workspace.results).returncode == 0
    assert not missing_from(workspace, "pause-path", "hot receiver", "host4", "host3", "host8", "victim flow")
    # leaf1 pauses three hosts and the spine, the spine pauses leaf0, and leaf0 pauses four hosts.
    assert sorted(re.findall(r">(\d)</text>", svg_of(workspace, "pause-path"))) == list("111123333")


def test_a_stall_is_drawn_round_the_whole_ring(workspace):
    """host0 sends its whole window into the dead link, so nothing is left to reveal the loss."""
    draw(workspace, """\
topology: {kind: single-switch, hosts: 4, link: {rate: 100Gbps, delay: 1us}}
transport: {timeout: 2ms, timeout_jitter: 0}
jobs: {sum: {kind: all-reduce, size: 16MiB}}
faults: {cut: {kind: down, where: host0->switch0, start: 300us, end: 2ms, reroute: never}}
""")
    assert not missing_from(workspace, "stall", "4 of 4 stop with it", "host0→host1", "host3→host0")


def test_a_transport_has_its_colour_whatever_its_place_among_the_designs(workspace):
    draw(workspace, SMALL + "designs: {healthy: {transport: metaroce}, other: {}}")
    assert ["#009e73" in svg_of(workspace, "throughput"), "#0072b2" in svg_of(workspace, "throughput"),
            "#d53e00" in svg_of(workspace, "throughput")] == [True, True, False]
    assert not missing_from(workspace, "throughput", "line rate", "% of line rate")


def test_each_option_of_a_curve_changes_its_picture(workspace):
    options = ["", "x_label: Mine", "y_label: {en: Mine, zh: 我的}", "x_range: [1kB, 9kB]", "y_range: [0, 1ms]",
               "lines: [{y: 90us}]", "lines: [{y: 90us, label: Limit}]", "lines: [{x: 2kB}]", "highlight: B",
               "colours: {B: pink}", "colours: {B: '#123456'}"]
    charts = "".join(f"  - {{kind: curve, metric: time_us, {option}}}\n" for option in options)
    draw(workspace,
         SMALL + "designs: {A: , B: {transport: irn}}\nsweep: {transport.mtu: [1kB, 4kB]}\ncharts:\n" + charts)
    pictures = [path.read_bytes() for path in (workspace.results / "charts").glob("time-us*.png")]
    assert len(set(pictures)) == len(options)
    assert "#123456" in svg_of(workspace, f"time-us-{len(options)}")


@pytest.mark.parametrize("chart, message", [
    ("{kind: cdf, y_range: [0, 1]}", "only for a curve or bars"),
    ("{kind: bars, y_range: [0, 1ms]}", "name the `metric`"),
    ("{kind: bars, metric: time_us, y_range: [2ms, 1ms]}", "the lesser first"),
    ("{kind: bars, metric: time_us, y_range: [0, 1ms], lines: [{y: 2ms}]}", "outside the axis's range"),
    ("{kind: bars, metric: time_us, y_range: [0, 1ms], scale: log}", "cannot reach 0"),
    ("{kind: bars, colours: {default: mauve}}", "give a code"),
    ("{kind: bars, highlight: defalt}", "did you mean 'default'"),
])
def test_an_option_that_a_chart_cannot_show_is_refused(workspace, chart, message):
    done = workspace.run(SMALL + f"charts: [{chart}]")
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
