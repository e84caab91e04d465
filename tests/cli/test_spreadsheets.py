"""Results that go through a spreadsheet."""

import csv
import io
import json
import sys

import pytest
from conftest import ROOT, SMALL

sys.path.insert(0, str(ROOT))

from analysis.results import load_results  # noqa: E402
from analysis.tables import UnreadableError  # noqa: E402

STUDY = SMALL.replace("  copy:", "  '@copy':").replace("size: 1MB", "size: 1MB, name: -x") + """\
faults: {bad: {kind: loss, where: host3, rate: 0}}
designs: {"=1+1": , "+5": {transport: metaroce}, "'=a;=b": {transport: irn}}
sweep: {faults.bad.rate: [0, 0.001%]}
expect: [{metric: bytes, design: "=1+1", job: "@copy", min: 1MB}]
charts: [{kind: bars, metric: time_us}]
"""


def test_names_stay_text_and_still_match(workspace):
    assert workspace.run(STUDY).returncode == 0
    for path in workspace.results.glob("*.csv"):
        cells = [cell for line in csv.reader(path.read_text().splitlines()) for cell in line]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))], path
    assert {row["design"] for row in workspace.rows()} == {"'=1+1", "'+5", "''=a;=b"}
    first_flow = (workspace.results / "flows.csv").read_text().splitlines()[:2]
    (workspace.folder / "flows.csv").write_text("\n".join(first_flow))
    assert "name: -x," in workspace.fabricsim("import", "flows.csv", "-o", "-").stdout.replace("}", ",").replace('"',
                                                                                                                 "")


def saved_again(text, delimiter, number):
    def cell(old):
        try:
            return number(float(old)) if old.replace(".", "").replace("e-", "").isdigit() else old
        except ValueError:
            return old

    heading, *rows = csv.reader(text.splitlines())
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([[*heading, "my notes"],
                                                    *([*map(cell, row), ""] for row in rows[::-1]), [""] * 5])
    return "\ufeff" + out.getvalue()


def test_a_summary_that_was_saved_again_gives_the_same_results_or_names_the_cause(workspace, capsys):
    def read(text):
        summary.write_text(text, newline="")
        return [(point.case, point.job, [float(row["time_us"]) for row in point.rows])
                for point in load_results(workspace.results).points]

    workspace.run(STUDY)
    summary = workspace.results / "summary.csv"
    text = summary.read_text()
    clean = read(text)
    assert [case for case, *_ in clean[::2]] == [("=1+1", "0"), ("+5", "0"), ("'=a;=b", "0")]
    for delimiter, number in ((",", "{:.15G}".format), ("\t", "{:.14E}".format),
                              (";", lambda value: f"{value:.15G}".replace(".", ",")),
                              (",", lambda value: f"{value:.15G}".replace(".", ","))):
        assert read(saved_again(text, delimiter, number)) == clean
    assert read(text.replace("'+5", "5")) == clean
    lines = text.splitlines(keepends=True)
    assert read("".join(lines[:-1])) == clean[:-1]
    assert "lacks 1 of the 6 rows" in capsys.readouterr().err
    for damaged, cause in ((text[:-30], "cut short"), (text + lines[1], "comes twice"), (lines[0], "has no rows"),
                           (text.replace("'=1+1", "2-Jan"), "no design '2-Jan'"), ("".join(lines[1:]), "no column"),
                           (text.replace(",1000000,", ',"1,000,000",'), "bytes of design"),
                           (saved_again(text, ";", lambda value: "1.712" if value == 1e6 else f"{value:G}".replace(
                               ".", ",")), "thousands mark")):
        with pytest.raises(UnreadableError, match=f"summary.csv.*{cause}"):
            read(damaged)


@pytest.mark.parametrize("name, damage", [
    ("run.json", lambda text: text[:100].encode()), ("summary.csv", lambda text: text.encode("utf-16")),
    ("run.json", lambda text: json.dumps(json.loads(text) | {"sweep": 3}).encode())])
def test_no_exception_reaches_the_user(workspace, name, damage):
    workspace.run(SMALL)
    (workspace.results / name).write_bytes(damage((workspace.results / name).read_text()))
    done = workspace.fabricsim("report", workspace.results)
    assert (done.returncode, name in done.stderr) == (1, True)
    assert "Error" not in done.stderr and "Traceback" not in done.stderr
