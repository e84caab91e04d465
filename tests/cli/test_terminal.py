import os
import pty
import subprocess

import pytest
from conftest import BINARY, SMALL


@pytest.mark.parametrize("on_terminal, setting, is_coloured", [
    (True, {}, True), (True, {"NO_COLOR": "1"}, False), (True, {"TERM": "dumb"}, False), (False, {}, False)])
def test_escape_sequences_go_only_to_a_terminal_that_wants_them(workspace, on_terminal, setting, is_coloured):
    scenario = workspace.write(SMALL + "expect: [{metric: bytes, is: 0}]")
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm"} | setting
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    subprocess.run([BINARY, "run", scenario, "--no-charts"], cwd=workspace.folder, env=environment, stdout=theirs,
                   stderr=theirs)
    shown = b""
    while b"Results:" not in shown:
        shown += os.read(ours, 65536)
    assert b"EXPECTATION FAILED" in shown
    assert (b"\033" in shown) == is_coloured
