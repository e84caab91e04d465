import re

import pytest
from conftest import ROOT


def describe(workspace, *arguments):
    done = workspace.fabricsim("topology", *arguments)
    assert done.returncode == 0, done.stderr
    return re.sub(r" +", " ", done.stdout)


@pytest.mark.parametrize("file", sorted((ROOT / "topologies").glob("*.yaml")), ids=lambda file: file.stem)
def test_every_bundled_topology_is_commented_drawn_within_a_screen_and_carries_traffic(workspace, file):
    assert file.read_text().startswith("# ")
    assert len(describe(workspace, file.stem).splitlines()) < 70
    jobs = "jobs: {ring: {kind: all-reduce, size: 1MB, hosts: 5, placement: spread}}"
    done = workspace.run(f"topology: {file.stem}\n{jobs}")
    assert (done.returncode, workspace.rows()[0]["status"]) == (0, "ok")


def test_a_fat_tree_is_counted_and_priced(workspace):
    text = describe(workspace, "fat-tree-128", "--set", "topology.prices={port: 10, optic: 1, nic: 1000}")
    for line in ["hosts 128", "switches 80", "switch ports 640", "cables 384", "Bisection bandwidth: 25.6Tbps",
                 "to host16 6 16 112", f"400Gbps, 1us 640 {50 * 2700 + 3 * 4194 + 84} B",
                 f"all {640 * 10 + 768 + 128 * 1000:,}"]:
        assert line in text


@pytest.mark.parametrize("name, lines", [
    ("three-tier-4to1", ["12.8Tbps 3.2Tbps 4:1"]),
    ("llama3-24k", ["NICs 24576", "6.86:1", "more ..."]),
    ("scale-across-3-sites", ["4.5:1"]),
    ("rail-only", ["unreachable"]),
])
def test_bundled_fabrics_are_what_they_say(workspace, name, lines):
    text = describe(workspace, name)
    assert [line for line in lines if line not in text] == []


def test_a_scenario_names_a_topology_file_beside_it(workspace):
    (workspace.folder / "deep").mkdir()
    (workspace.folder / "deep" / "mine.yaml").write_text("{kind: single-switch, hosts: 3}")
    (workspace.folder / "deep" / "study.yaml").write_text("topology: mine.yaml\nhost: {nics: 2}")
    assert "NICs 6" in describe(workspace, "deep/study.yaml")
    assert "NICs 3" in describe(workspace, "deep/mine.yaml")


def test_drawings(workspace):
    dot = describe(workspace, "switch-ring", "--dot", "-o", "drawing")
    assert dot.startswith("graph fabric {") and dot.count(" -- ") == 10
    assert sorted(path.suffix for path in (workspace.folder / "drawing").iterdir()) == [".dot", ".json", ".png", ".svg"]
