"""What `check` estimates for each bundled scenario, against what it then takes."""

import re

from cost import SCENARIOS, Bench, verdict


def judge_estimates(bench: Bench) -> bool:
    print("\nEstimate over measurement, for one seed")
    verdicts = []
    for scenario in sorted(SCENARIOS.glob("*.yaml")):
        # One seed need not meet the expectations that all of them do.
        cost = bench.run(scenario, "--set=repeats=1", "--set=expect=null")
        runs = bench.runs()
        bench.measure(bench.fabricsim, "check", scenario, "--set=repeats=1", "--set=expect=null")
        time = float(re.findall(r"roughly (\S+) CPU", bench.log())[0].replace(",", "")) / cost.cpu_seconds
        memory = max(run["estimated_memory_bytes"] for run in runs) / max(run["peak_memory_bytes"] for run in runs)
        verdicts.append(verdict(scenario.stem, f"time {time:.2f}, memory {memory:.2f}",
                                all(1 / 2 <= ratio <= 2 for ratio in [time, memory])))
    return all(verdicts)
