"""How the packet fabric's cost grows with congestion control, hosts, bytes and threads."""

import re
import shutil
import statistics
from collections.abc import Callable

from cases import CASES, Case, permutation
from cost import SCENARIOS, Bench, Cost, verdict

DESIGNS = ["rocev2", "uet", "metaroce"]
PAIRS = 3


def run_case(bench: Bench, case: Case, design: str, threads: int = 1) -> Cost:
    case.write_scenario(bench.folder / "case.yaml")
    return bench.run(bench.folder / "case.yaml", f"--design={design}", threads=threads)


def median_ratio(first: Callable[[], float], second: Callable[[], float]) -> float:
    return statistics.median(first() / second() for _ in range(PAIRS))


def cost_of_dcqcn(bench: Bench) -> bool:
    if not shutil.which("valgrind"):
        print("DCQCN's instructions are not counted: that needs valgrind")
        return True

    def instructions(design: str) -> int:
        CASES["1"].write_scenario(bench.folder / "case.yaml")
        bench.measure("valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts",
                      *bench.command(bench.folder / "case.yaml", f"--design={design}"))
        # The run's own process is the one with the most.
        return max(int(count.replace(",", "")) for count in re.findall(r"I +refs: +([\d,]+)", bench.log()))

    extra = instructions("dcqcn") / instructions("rocev2") - 1
    return verdict("DCQCN against none, case 1", f"{extra:+.1%} instructions", extra <= 0.2)


def cost_of_hosts(bench: Bench, design: str) -> bool:
    def per_hop(case: Case) -> Callable[[], float]:
        return lambda: run_case(bench, case, design).cpu_seconds / case.packet_hops

    small = per_hop(CASES["2a"])
    alike, shorter = (median_ratio(per_hop(case), small) for case in [permutation(32, 2_000_000), CASES["3"]])
    return verdict(f"a hop at 8,192 hosts and 1,024, {design}",
                   f"{alike:.2f} times with 2 MB flows in both, {shorter:.2f} for case 3 against 2a",
                   max(alike, shorter) <= 1.5)


def cost_of_bytes(bench: Bench, design: str) -> bool:
    """Both are long enough to fill the queues, which is what takes memory."""
    cases = [permutation(8, size) for size in [20_000_000, 200_000_000]]
    pairs = [[run_case(bench, case, design) for case in cases] for _ in range(PAIRS)]
    slower = statistics.median(many.cpu_seconds / few.cpu_seconds for few, many in pairs)
    larger = statistics.median(many.peak_mib / few.peak_mib for few, many in pairs)
    return verdict(f"ten times case 1's bytes, {design}", f"{slower:.1f} times the time, {larger:.2f} the memory",
                   slower <= 10 and round(larger, 1) <= 1)


def largest_fabric(bench: Bench, design: str) -> bool:
    cost = run_case(bench, permutation(64, 500_000), design)
    return verdict(f"65,536 hosts, 0.5 MB each, {design}", f"{cost.cpu_seconds:.0f} s in {cost.peak_mib:,.0f} MiB",
                   cost.peak_mib <= 8192)


def gain_of_threads(bench: Bench, design: str) -> bool:
    case = permutation(16, 20_000_000)
    files = set()

    def wall_seconds(threads: int) -> float:
        cost = run_case(bench, case, design, threads)
        files.add(b"".join(path.read_bytes() for path in sorted(bench.folder.glob("*.csv"))))
        return cost.wall_seconds

    gain = median_ratio(lambda: wall_seconds(1), lambda: wall_seconds(2))
    return verdict(f"two threads, 1,024 hosts, {design}",
                   f"{gain:.2f} times as fast, {'identical' if len(files) == 1 else 'DIFFERENT'} files",
                   gain >= 1.5 and len(files) == 1)


def start_up(bench: Bench) -> bool:
    small = ["--design=one flow", "--set=repeats=1"]
    seconds = statistics.median(
        bench.run(SCENARIOS / "validation" / "htsim-uet.yaml", *small).wall_seconds for _ in range(PAIRS))
    return verdict("one flow on 128 hosts, start to end", f"{seconds:.3f} s", seconds <= 0.2)


def at_scale(bench: Bench) -> bool:
    print()
    by_design = [cost_of_hosts, cost_of_bytes, largest_fabric, gain_of_threads]
    verdicts = [start_up(bench), cost_of_dcqcn(bench)]
    return all(verdicts + [test(bench, design) for test in by_design for design in DESIGNS])
