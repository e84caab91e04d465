import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

BUILD = Path(BINARY).parent


def test_an_installed_copy_uses_only_its_own_files_wherever_it_is_moved(workspace):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", workspace.folder / "first"], check=True)
    prefix = (workspace.folder / "first").rename(workspace.folder / "moved")
    bundle = prefix / "share" / "fabricsim"
    # Names that the checkout lacks.
    (bundle / "scenarios" / "victim-flow.yaml").rename(bundle / "scenarios" / "installed.yaml")
    template = bundle / "analysis" / "templates" / "report.md"
    template.write_text(template.read_text() + "\nFrom the installed template.\n")
    subprocess.run([prefix / "bin" / "fabricsim", "run", "installed"], cwd=workspace.folder, check=True)
    results = workspace.folder / "results" / "installed"
    assert "From the installed template" in (results / "report.md").read_text()
    assert list(results.glob("charts/*.png"))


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
