import csv
import re

from conftest import ROOT

FOLDER = ROOT / "scenarios" / "validation"
# Each takes a minute. The first's cluster is also checked at flow fidelity, and training against closed forms.
LEFT_TO_VALIDATE = {"hardware-h01-ring", "hardware-h01-ring-mrc", "training-llama3", "training-deepseek-v3",
                    "training-megatron"}


def test_the_validation_scenarios_meet_their_references_or_stay_within_a_known_miss(workspace):
    names = [file.stem for file in FOLDER.glob("*.yaml") if file.stem not in LEFT_TO_VALIDATE]
    done = workspace.fabricsim("validate", *names, "-o", workspace.results)
    assert done.returncode == 0, done.stdout
    assert re.search(r"^[1-9]\d* met, (0 missed|(\d+) missed, \2 of them known)$", done.stdout, re.MULTILINE)
    assert all("as is known; within" in line for line in done.stdout.splitlines() if "MISSED" in line)
    for name in names:
        assert done.stdout.count(f"({name}.yaml)") == 1
    assert re.search(r"ConnectX-6, rate 1%.* a fit, not a test", done.stdout)
    assert (workspace.results / "comparison.png").exists() and (workspace.results / "hardware.png").exists()


def test_every_hardware_figure_has_its_scenario_and_every_scenario_its_figures():
    with (FOLDER / "hardware.csv").open() as file:
        assert {row["case"] for row in csv.DictReader(file)} == {file.stem for file in FOLDER.glob("hardware-*.yaml")}


def test_an_unknown_name_is_refused(workspace):
    assert workspace.fabricsim("validate", "nothing-like-it").returncode == 2
