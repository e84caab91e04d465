"""Files as people type them give the same result as the clean file, or a message that names the cause."""

import json
import re

import pytest
import yaml
from conftest import SMALL

CLEAN = """\
title: 丢包：RoCE，还是 MetaRoCE
topology:
  kind: leaf-spine
  leaves: 2
  spines: 2
  hosts_per_leaf: 2
  link: {rate: 400Gbps, delay: 1us}
  uplink: {rate: 400Gbps, delay: 2us}
transport: rocev2
jobs:
  梯度: {kind: all-reduce, size: 64KiB, hosts: host0..host3}
  Copy:
    kind: flows
    flows:
      - from: host0
        to: host3
        size: 100kB
faults:
  Bad: {kind: loss, where: leaf0--spine1, rate: 0}
designs:
  方案：一: {}
  Two: {transport: {kind: metaroce, max_path_window: 64}}
sweep:
  faults.Bad.rate, transport.qps: [[0, 1], [0.1%, 2]]
baseline: {faults.Bad.rate: 0}
expect:
  - {metric: status, is: ok, design: 方案：一}
  - {metric: busbw_GBps, job: 梯度, at: {transport.qps: 2}, min: 0.001}
charts:
  - {kind: curve, x: faults.Bad.rate, metric: time_us, title: 时间，按丢包率}
"""


def replaced(*pairs):
    text = CLEAN
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def indented(unit):
    return re.sub(r"(?m)^(  )+", lambda found: unit * (len(found[0]) // 2), CLEAN)


TYPED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 from Notepad": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "bare carriage returns": CLEAN.replace("\n", "\r"),
    "tabs": indented("\t"),
    "a tab among spaces": replaced("  spines", "\tspines"),
    "tabs after colons": CLEAN.replace(": ", ":\t"),
    "ideographic spaces": indented("\u3000"),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0").replace("\u00a0MetaRoCE", " MetaRoCE"),
    "quoted numbers": replaced("leaves: 2", 'leaves: "2"', "0.1%", "'0.1%'", "100kB", "“100kB”"),
    "anchors": "x-cable: &cable {Rate: 400Gbps, Delay: 1us}\n" + replaced(
        " link: {rate: 400Gbps, delay: 1us}", " link: *cable", "{rate: 400Gbps, delay: 2us}",
        "{<<: *cable, delay: 2us}"),
    "full-width colons and commas": replaced(": ", "：", ", ", "，", "方案：一：", "方案：一: "),
    "full-width brackets": replaced("[[0, 1], [0.1%, 2]]", "【［0，1］、［0.1％，２］】", "{rate: 400Gbps, delay: 1us}",
                                    "｛rate：４００Ｇ，delay：1微秒｝ ＃ 主机", "leaf0--spine1", "leaf0－－spine1"),
    "letter case": re.sub(r"\b(?!Copy|Bad|Two)[a-z_]+(?=[:.][^.])", lambda key: key[0].upper(), CLEAN),
    "kinds and words": replaced("rocev2", "RoCEv2", "all-reduce", "AllReduce", "leaf-spine", "Leaf_Spine", "is: ok",
                                "is: OK", "hosts_per_leaf", "hostsPerLeaf", "max_path_window", "max-path-window"),
    "places and metrics": replaced("host0..host3", "Host0..HOST3", "leaf0--spine1", "Leaf0 -- Spine1", "busbw_GBps",
                                   "BusBW_GBPS", "time_us", "Time_US", "qps", "QPs"),
    "units": replaced("{rate: 400Gbps, delay: 1us}", "{rate: 400G, delay: 1µs}", "400Gbps", "400 Gb/s", "0.1%", "0.1 %",
                      "100kB", "100_000 bytes"),
}


def results_of(workspace, typed, *options):
    (workspace.folder / "case.yaml").write_bytes(typed if isinstance(typed, bytes) else typed.encode())
    done = workspace.fabricsim("run", "case.yaml", "--no-charts", *options)
    assert done.returncode == 0, done.stderr
    manifest = (workspace.results / "run.json").read_text(encoding="utf-8")
    return workspace.rows(), done.stdout, manifest[manifest.index('"charts"'):manifest.index('"complete"')]


@pytest.mark.parametrize("name", TYPED)
def test_it_gives_the_same_results_as_the_clean_file(workspace, name):
    assert results_of(workspace, TYPED[name]) == results_of(workspace, CLEAN)


def test_titles_and_names_keep_their_spelling(workspace):
    rows, table, charts = results_of(workspace, TYPED["full-width colons and commas"])
    assert {(row["design"], row["job"]) for row in rows} == {(d, j) for d in ("方案：一", "Two") for j in ("梯度", "Copy")}
    assert "丢包：RoCE，还是 MetaRoCE" in table
    assert "时间，按丢包率" in charts


@pytest.mark.parametrize("typed", ["Topology.Link.Rate=100 Gb/s", "topology。link。rate＝１００Ｇ",
                                   "TOPOLOGY=｛Link：｛Rate：100G｝｝"])
def test_set_takes_the_same_spellings(workspace, typed):
    clean = results_of(workspace, CLEAN, "--set", "topology.link.rate=100Gbps")
    assert results_of(workspace, CLEAN, "--set", typed) == clean != results_of(workspace, CLEAN)


def test_so_does_a_topology_file(workspace):
    (workspace.folder / "net.yaml").write_text("Kind：SingleSwitch\r\nHosts：3\r\nLink:\r\n\tRate: 1G", encoding="utf-16")
    assert "3 x 1Gbps" in workspace.fabricsim("topology", "net.yaml").stdout
    assert results_of(workspace, "topology: net.yaml\njobs: {a: {kind: incast, size: 1kB}}")[0][0]["bytes"] == "2000"


def test_comments_may_be_in_any_encoding(workspace):
    assert results_of(workspace, ("# 两台主机\n" + SMALL).encode("gbk")) == results_of(workspace, SMALL)


AMBIGUOUS = {
    "bytes as a rate": (SMALL.replace("100Gbps", "400GB"), "topology.link.rate: '400GB' could mean bits or bytes"),
    "bits as a metric": (SMALL + "expect: [{metric: busbw_Gbps, min: 1}]", "did you mean 'busbw_GBps'?"),
    "comma": (SMALL + "stop: 1,5ms", "4:7: stop: '1,5ms' has a comma"),
    "comma in a flow map": (SMALL.replace("1MB", "1,000,000"), "3:62: jobs.copy.flows.0.size: '1,000,000' has a comma"),
    "comma in a flow list": (SMALL + "sweep: {stop: [1,5ms, 2ms]}", "the comma in '1,5ms' separates two values"),
    "spaced digits": (SMALL.replace("1MB", "1 000"), "has a space among its digits"),
    "tab width": (SMALL + "switch:\n  pfc:\n\talpha: 2", "6:1: the file is indented with both tabs and spaces"),
    "no space": (SMALL.replace("size: ", "size:"), "put a space after the colon, as in size: 1MB"),
    "two spellings": (SMALL + "switch: {buffer: 1GB, Buffer: 2GB}", "4:23: switch.buffer: duplicate key"),
    "two swept spellings": (SMALL + "sweep: {stop: [1s], Stop: [2s]}", "4:21: sweep.stop: duplicate key"),
    "columns count characters": (SMALL + "faults：{坏链路：{kind：loss，where：leaf0，rate：二}}", "4:41: faults.坏链路.rate"),
    "GBK": ((SMALL + "seed：1").encode("gbk"), "line 4 is neither UTF-8 nor UTF-16"),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_what_is_ambiguous_gets_one_message_that_names_the_cause(workspace, name):
    typed, message = AMBIGUOUS[name]
    (workspace.folder / "case.yaml").write_bytes(typed if isinstance(typed, bytes) else typed.encode())
    done = workspace.fabricsim("check", "case.yaml")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert message in done.stderr


def test_a_full_width_comma_may_still_be_part_of_a_name_in_a_list(workspace):
    flows = "{from: host0, to: host3, size: 1MB, name: 甲，乙}, {from: host1, to: host2, size: 1MB, after: [甲，乙]}"
    assert workspace.run(SMALL.replace("{from: host0, to: host3, size: 1MB}", flows)).returncode == 0
    first, second = workspace.rows("flows.csv")
    assert (first["name"], second["start_us"]) == ("甲，乙", first["fct_us"])


def test_or_may_part_the_names_in_such_a_list(workspace):
    flows = "{from: host0, to: host3, size: 1kB, name: 甲}, {from: host1, to: host2, size: 9kB, name: 乙}, "
    flows += "{from: host3, to: host0, size: 1kB, after: [甲，乙]}"
    assert workspace.run(SMALL.replace("{from: host0, to: host3, size: 1MB}", flows)).returncode == 0
    _, longer, last = workspace.rows("flows.csv")
    assert last["start_us"] == longer["fct_us"]


def test_check_prints_yaml_that_reads_back_as_the_settings(workspace):
    text = SMALL.replace("1MB}", "1MB, name: 'a: b, #c'}") + "faults: {f: {kind: loss, where: '*', rate: 0}}"
    assert workspace.run(text).returncode == 0
    settings = json.loads((workspace.results / "run.json").read_text())["cases"][0]["settings"]
    printed = workspace.fabricsim("check", "case.yaml").stdout.split("\nThe scenario is valid")[0]
    assert yaml.load(printed, yaml.BaseLoader)["design default"] == settings
