import csv
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, IS_SANITIZED, ROOT, compile_mpi

BUILD = Path(BINARY).parent


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed copy that has been moved, with names and words that the checkout lacks."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    bundle = (folder / "first").rename(folder / "moved") / "share" / "fabricsim"
    (bundle / "scenarios" / "victim-flow.yaml").rename(bundle / "scenarios" / "installed.yaml")
    template = bundle / "analysis" / "templates" / "report.md"
    template.write_text(template.read_text() + "\nFrom the installed template.\n")
    return folder / "moved"


def times_by_case(results):
    with open(results / "summary.csv", newline="", encoding="utf-8") as file:
        return {(row["design"], row["faults.bad-spine.rate"]): float(row["time_us"]) for row in csv.DictReader(file)}


def test_an_installed_copy_uses_only_its_own_files_wherever_it_is_moved(workspace, prefix):
    subprocess.run([prefix / "bin" / "fabricsim", "run", "installed"], cwd=workspace.folder, check=True)
    results = workspace.folder / "results" / "installed"
    assert "From the installed template" in (results / "report.md").read_text()
    assert list(results.glob("charts/*.png"))


@pytest.mark.skipif(IS_SANITIZED, reason="SMPI loads programs in a way that the sanitizers refuse")
def test_the_mpi_example_runs_from_the_installed_copy(workspace, prefix):
    example = prefix / "share" / "fabricsim" / "examples" / "mpi"
    subprocess.run([prefix / "bin" / "fabricsim", "run", example / "allreduce.yaml", "--set=repeats=1", "--no-charts",
                    "--", compile_mpi(example / "allreduce.c", workspace.folder)], cwd=workspace.folder, check=True)
    times = times_by_case(workspace.folder / "results" / "allreduce")
    # Ten rings of 30 steps. Each is 5.4 us of sending, and 9 us through the host, the NIC and three switches.
    assert times["Ring", "0"] == pytest.approx(300 * 14.4, rel=0.1)
    assert times["Ring", "0"] < times["Recursive doubling", "0"]
    assert times["Ring", "0.01"] > times["Recursive doubling", "0.01"]


@pytest.mark.skipif(IS_SANITIZED, reason="the library would need the sanitizers in the program too")
def test_the_s4u_example_builds_against_the_installed_copy(workspace, prefix):
    example = prefix / "share" / "fabricsim" / "examples" / "s4u"
    for command in (["cmake", "-G", "Ninja", "-S", example, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"],
                    ["cmake", "--build", "build"],
                    ["build/parameter_server", example / "parameter_server.yaml", "--set", "repeats=1"]):
        subprocess.run(command, cwd=workspace.folder, check=True)
    results = workspace.folder / "results" / "parameter_server"
    # Five steps, each of 0.5 TFLOP at 475 TFLOP/s, and then seven times 4 MB in and out of one 100 Gb/s link.
    assert times_by_case(results)["MetaRoCE", "0"] == pytest.approx(5 * (1053 + 14 * 327), rel=0.1)
    assert "the weight is 105" in (results / "output" / "1-RoCEv2-0-seed1.log").read_text()
    assert "From the installed template" in (results / "report.md").read_text()


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_debian_package_declares_what_it_needs(workspace):
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", workspace.folder], check=True)
    package, = workspace.folder.glob("fabricsim_*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    for name in ["libsimgrid", "libyaml-cpp", "libfmt", "python3-matplotlib", "python3-jinja2"]:
        assert name in depends
    assert b"./usr/share/fabricsim/scenarios/incast.yaml" in subprocess.check_output(["dpkg-deb", "-c", package])


def test_every_command_has_help_with_an_example_and_is_passed_on_by_dev(workspace):
    commands = [word for word in workspace.fabricsim("complete", "").stdout.split() if not word.startswith("-")]
    assert {"run", "check", "import", "schema"} <= set(commands)
    for command in commands:
        assert re.search(rf"Examples:\s+fabricsim {command}", workspace.fabricsim(command, "--help").stdout)
        assert re.search(rf" {command}[ )]", (ROOT / "dev").read_text())
    assert re.fullmatch(r"fabricsim \d+\.\d+\.\d+\n", workspace.fabricsim("--version").stdout)


@pytest.mark.parametrize("typed, offered", [
    ("re", ["report"]), ("run --thr", ["--threads"]), ("run --lang z", ["zh"]),
    ("run inc", ["incast", "incoming.yaml"]), ("topology llama", ["llama3-24k"]), ("run -o inc", []),
])
def test_bash_completes_commands_options_and_names(workspace, typed, offered):
    (workspace.folder / "incoming.yaml").touch()
    script = workspace.fabricsim("completion", "bash").stdout
    script += f'COMP_WORDS=(fabricsim {typed}) COMP_CWORD={len(typed.split())}\n'
    script += '_fabricsim "$0"; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script, BINARY], cwd=workspace.folder, text=True).split() == offered
