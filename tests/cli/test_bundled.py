import re
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT))

from analysis import language  # noqa: E402
from analysis.answer import FullAnswer  # noqa: E402
from analysis.questions import studies_of  # noqa: E402
from analysis.results import load_results  # noqa: E402

SCENARIOS = sorted((ROOT / "scenarios").rglob("*.yaml"))
# test_validate.py and test_manual.py run the others, but for ecn-incident, which takes minutes and is in the benchmark.
WITH_EXPECTATIONS = [file for file in SCENARIOS if "\nexpect:" in file.read_text()
                     and file.parent.name != "validation" and file.stem not in ("training-spine-drop", "ecn-incident")]
# The slowest, narrowed to what their expectations need.
NARROWED = {"loss-curve": ["--set", "sweep.faults.loss.rate=[0, 0.01%, 1%]"],
            # The same flaps in all, on a 32nd of the links.
            "month-of-flaps": ["--set", "topology={hosts: 64, pods: 2}", "--set", "jobs.train.global_batch=128",
                               "--set", "faults.flap.mtbf=2.8d"],
            "decode-loss": ["--set", "jobs.decode.iterations=50"],
            "plane-failure": ["--set", "repeats=1"],
            "kv-transfers": ["--set", "jobs.decode.iterations=30", "--set", "designs.one class.jobs.kv.duration=8ms",
                             "--set", "designs.tokens first.jobs.kv.duration=8ms"],
            "design-review": ["--set", "faults=null", "--set", "designs.three tiers.faults=null",
                              "--set", "designs.four planes.faults=null"]}
# What an expert would expect each answer to name, in English and in Chinese.
MECHANISMS = {"victim-flow": ("head-of-line blocking", "队头阻塞"), "pause-storm": ("head-of-line blocking", "队头阻塞"),
              "loss-curve": ("Go-back-N", "重传"), "spine-drop": ("Go-back-N", "丢包"), "incast": ("still swings", "振荡"),
              "deadlock": ("cyclic buffer dependency", "循环缓存依赖"), "scaling": ("3 ÷ (1 × 8)", "气泡"),
              "ring-or-naive": ("2(N − 1) ÷ N", "2(N − 1) ÷ N"), "routing": ("ECMP hashes", "哈希"),
              "checkpoint-interval": ("√(2 × 2 s × 3 h) = 3.46 min", "最优间隔"), "why-not-tcp": ("kernel", "内核"),
              "two-sites": ("4 MiB in a round trip of 10 ms", "缓冲区"), "timeout": ("1 ÷ (1 + pW)", "超时"),
              "oversubscription": ("between the switches", "瓶颈"), "scaling-network": ("between the switches", "瓶颈"),
              "design-review": ("320 × 20,000", "交换机"), "bad-optic": ("on their own cable", "链路级重传"),
              "month-of-flaps": ("each kills the job", "任务中断"), "decode-loss": ("timeout", "超时"),
              "kv-transfers": ("strict priority", "严格优先")}


def check_answer(folder, code, mechanism):
    language.choose(code)
    try:
        answer = FullAnswer(studies_of(load_results(folder))[0])
        conclusion = answer.text
    finally:
        language.choose("en")
    assert len(answer.follow_ups) in (2, 3) and answer.sources and mechanism in "".join(answer.mechanism)
    assert all(re.search(r"\d", own.answer) for own in answer.follow_ups)
    said = " ".join([conclusion, *answer.mechanism, *(own.question + own.answer for own in answer.follow_ups)])
    assert not re.findall(r"\b(?:jobs|faults|topology|switch)\.[a-z]", said)
    assert code == "en" or not re.findall(r"\b(?:the|with|of|and|is|a)\b", said)


@pytest.mark.parametrize("file", SCENARIOS, ids=lambda file: file.stem)
def test_every_scenario_is_valid(workspace, file):
    done = workspace.fabricsim("check", file)
    assert done.returncode == 0, done.stderr
    assert "left out" not in done.stderr and "label" not in done.stderr


@pytest.mark.parametrize("file", WITH_EXPECTATIONS, ids=lambda file: file.stem)
def test_scenarios_meet_their_expectations_and_answer_their_questions(workspace, file):
    done = workspace.fabricsim("run", file, "--no-charts", "--set", "ranges=off", *NARROWED.get(file.stem, []),
                               "-o", workspace.results)
    assert done.returncode == 0, done.stdout
    assert re.search(r"Expectations: [1-9]\d* met, 0 missed\n", done.stdout)
    for code, mechanism in zip(("en", "zh"), MECHANISMS.get(file.stem, ("", ""))):
        if file.parent.name == "scenarios":
            check_answer(workspace.results, code, mechanism)


def test_the_spine_drop_study_runs_from_file_to_chart(workspace):
    scenario = ROOT / "scenarios" / "spine-drop.yaml"
    done = workspace.fabricsim("run", scenario, "--set", "repeats=1", "--set", "ranges=off", "-o", workspace.results)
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
