"""What one command costs."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Bench:
    """A program to time, and a scratch folder to run it in."""

    fabricsim: Path
    folder: Path

    def measure(self, *command: str | Path) -> Cost:
        """The whole command and its children, start-up included."""
        # Huge pages speed htsim up, and both programs get them.
        environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
        began = time.monotonic()
        with open(self.folder / "log", "wb") as log:
            child = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{self.log()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss / 1024)

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def command(self, scenario: Path, *options: str, threads: int = 1) -> list[str | Path]:
        return [self.fabricsim, "run", scenario, "--fresh", "--no-charts", "-o", ".", f"--threads={threads}", *options]

    def run(self, scenario: Path, *options: str, threads: int = 1) -> Cost:
        return self.measure(*self.command(scenario, *options, threads=threads))

    def runs(self) -> list[dict[str, Any]]:
        """As run.json lists those of the last command."""
        return list(json.loads((self.folder / "run.json").read_text())["runs"])


def verdict(name: str, figures: str, met: bool) -> bool:
    print(f"{name:<40} {figures}: target {'met' if met else 'MISSED'}", flush=True)
    return met
