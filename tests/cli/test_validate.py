import re

from conftest import ROOT


def test_every_validation_scenario_meets_its_reference_but_for_the_two_documented_misses(workspace):
    done = workspace.fabricsim("validate", "-o", workspace.results)
    assert done.returncode == 0, done.stdout
    assert re.search(r"^[1-9]\d* met, 2 missed, 2 of them known$", done.stdout, re.MULTILINE)
    documented = (ROOT / "docs" / "validation.md").read_text()
    assert all(error in documented for error in re.findall(r"(\S+) +10% +MISSED", done.stdout))
    for file in (ROOT / "scenarios" / "validation").glob("*.yaml"):
        assert done.stdout.count(f"({file.name})") == 1
    assert done.stdout.count("beyond, and warned of") <= 3
    assert (workspace.results / "comparison.png").exists()


def test_an_unknown_name_is_refused(workspace):
    assert workspace.fabricsim("validate", "nothing-like-it").returncode == 2
