import csv
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("FABRICSIM", str(ROOT / "build" / "fabricsim"))
IS_SANITIZED = bool(os.environ.get("FABRICSIM_SANITIZE"))

SMALL = """\
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2, link: {rate: 100Gbps, delay: 1us}}
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host3, size: 1MB}]}
"""

LOSSY = SMALL + """\
faults:
  bad: {kind: loss, where: host*, rate: 0}
designs:
  RoCE, plain: {}
  MetaRoCE: {transport: metaroce}
sweep:
  faults.bad.rate: [0, 0.1%, 2%]
repeats: 3
"""


def compile_mpi(source, folder):
    program = folder / source.stem
    subprocess.run(["smpicc", "-O2", "-Wall", "-Wextra", "-Werror", source, "-o", program], check=True)
    return program


class Workspace:
    """An empty folder to run fabricsim in."""

    def __init__(self, folder):
        self.folder = folder
        self.results = folder / "results" / "case"

    def fabricsim(self, *arguments, stdin=None):
        return subprocess.run([BINARY, *map(str, arguments)], cwd=self.folder, input=stdin, capture_output=True,
                              text=True)

    def write(self, text):
        (self.folder / "case.yaml").write_text(text, encoding="utf-8")
        return "case.yaml"

    def run(self, text, *options):
        return self.fabricsim("run", self.write(text), "--no-charts", *options)

    def rows(self, name="summary.csv"):
        with open(self.results / name, newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)
