import re

import pytest
from conftest import ROOT

SCENARIOS = sorted((ROOT / "scenarios").rglob("*.yaml"))
# test_validate.py and test_manual.py run the others, but for ecn-incident, which takes minutes and is in the benchmark.
WITH_EXPECTATIONS = [file for file in SCENARIOS if "\nexpect:" in file.read_text()
                     and file.parent.name != "validation" and file.stem not in ("training-spine-drop", "ecn-incident")]
# The slowest, narrowed to the points that its expectations name.
NARROWED = {"loss-curve": ["--set", "sweep.faults.loss.rate=[0, 0.01%, 1%]"]}


@pytest.mark.parametrize("file", SCENARIOS, ids=lambda file: file.stem)
def test_every_scenario_is_valid(workspace, file):
    done = workspace.fabricsim("check", file)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("file", WITH_EXPECTATIONS, ids=lambda file: file.stem)
def test_scenarios_meet_their_expectations(workspace, file):
    done = workspace.fabricsim("run", file, "--no-charts", "--set", "ranges=off", *NARROWED.get(file.stem, []))
    assert done.returncode == 0, done.stdout
    assert re.search(r"Expectations: [1-9]\d* met, 0 missed\n", done.stdout)


def test_the_spine_drop_study_runs_from_file_to_chart(workspace):
    scenario = ROOT / "scenarios" / "spine-drop.yaml"
    done = workspace.fabricsim("run", scenario, "--set", "repeats=1", "-o", workspace.results)
    assert done.returncode == 0
    worst = {row["design"]: float(row["relative_throughput"]) for row in workspace.rows()
             if row["faults.bad-spine.rate"] == "0.05"}
    assert worst["RoCEv2"] < worst["RoCEv2, 4 QPs, fast retry"] < worst["MetaRoCE"] < 1
    assert (workspace.results / "charts" / "throughput.png").exists()


def test_the_manuals_first_scenario_runs(workspace):
    page = (ROOT / "docs" / "scenarios.md").read_text(encoding="utf-8")
    done = workspace.run(page.split("```yaml")[1].split("```")[0])
    assert (done.returncode, "6 met" in done.stdout) == (0, True)


def test_the_settings_page_is_current(workspace):
    assert workspace.fabricsim("settings").stdout == (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
