from xml.etree import ElementTree

from conftest import LOSSY, SMALL


def draw(workspace, text):
    done = workspace.fabricsim("run", workspace.write(text))
    assert (done.returncode, "Traceback" in done.stderr, "could not be drawn" in done.stderr) == (0, False, False)
    return sorted(path.name for path in (workspace.results / "charts").glob("[!.]*"))


def words_in(workspace, name):
    root = ElementTree.parse(workspace.results / "charts" / name).getroot()
    return " ".join(element.text or "" for element in root.iter("{http://www.w3.org/2000/svg}text"))


def test_a_loss_sweep_is_drawn_absolute_and_relative_with_timeouts_and_failures(workspace):
    assert draw(workspace, LOSSY.replace("2%", "100%") + "title: Costs $1 & <more> $2") == [
        "relative-throughput.png", "relative-throughput.svg", "throughput.png", "throughput.svg"]
    assert (workspace.results / "charts" / "throughput.png").read_bytes().startswith(b"\x89PNG")
    words = words_in(workspace, "throughput.svg")
    for expected in ["Costs $1 & <more> $2", "Goodput (Gb/s)", "log scale", "RoCE, plain", "timeout 4 ms",
                     "timeout ≥ 100 µs", "3/3 failed", "Median of 3 seeds"]:
        assert expected in words
    assert "loss-free run" in words_in(workspace, "relative-throughput.svg")


def test_without_a_sweep_each_job_gets_bars(workspace):
    assert draw(workspace, SMALL + "  ping: {kind: flows, flows: [{from: host1, to: host2, size: 1}]}\n")[::2] == [
        "copy-throughput.png", "ping-time.png"]
    assert "Completion time (µs)" in words_in(workspace, "ping-time.svg")


def test_a_new_run_removes_the_old_charts_and_no_other_file(workspace):
    draw(workspace, LOSSY)
    (workspace.results / "charts" / "mine.png").write_text("mine")
    assert draw(workspace, SMALL) == ["mine.png", "throughput.png", "throughput.svg"]


def test_report_draws_saved_results(workspace):
    workspace.run(LOSSY, "--set", "sweep.designs.MetaRoCE.transport.paths=[1, 8]")
    assert not (workspace.results / "charts").exists()
    assert workspace.fabricsim("report", workspace.results).returncode == 0
    assert "MetaRoCE, paths 8" in words_in(workspace, "throughput.svg")
