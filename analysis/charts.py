"""Chooses the charts: those that the scenario asks for, and then those that its results call for."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from analysis import breakdown, timelines
from analysis.bars import bars
from analysis.cdf import cdf
from analysis.curves import curves
from analysis.heatmap import heatmap, two_keys
from analysis.links import topology
from analysis.metrics import BUS_BANDWIDTH, GOODPUT, RELATIVE, STEP, TIME, TOKENS, Metric, metric_of
from analysis.places import is_between_switches
from analysis.results import Request, Results
from analysis.study import CLEAR_GAP, Study
from analysis.style import Chart

MOST_JOBS = 12
FILE_NAMES = {BUS_BANDWIDTH: "throughput", GOODPUT: "throughput", TOKENS: "throughput", TIME: "time", STEP: "step"}
QUEUE_COLUMNS = {"peak_queue_bytes", "pauses", "marks"}


def file_name(study: Study, stem: str) -> str:
    jobs = study.results.jobs
    prefix = study.job if re.fullmatch(r"[\w-]{1,60}", study.job) else f"job {jobs.index(study.job) + 1}"
    return f"{prefix}-{stem}" if len(jobs) > 1 else stem


def metric_name(study: Study, metric: Metric, suffix: str = "") -> str:
    """`throughput` is kept for the job's own headline."""
    own = Study(study.results, study.job).metric is metric
    return file_name(study, (FILE_NAMES[metric] if own else re.sub(r"[\W_]", "-", metric.column)) + suffix)


def studies_of(results: Results) -> list[Study]:
    """The job that the first chart asks for comes first, or else the first whose cases differ."""
    asked = next((request.job for request in results.requests), "")
    studies = [Study(results, job) for job in results.jobs[:MOST_JOBS]]
    return sorted(studies, key=lambda study: (study.job != asked, study.gap(study.focus) < CLEAR_GAP))


def requested(study: Study, request: Request) -> Chart | None:
    if request.kind == "topology":
        measure = request.metric or "load"
        return topology(study, measure, f"topology-{measure}")
    if request.kind == "timeline":
        both = [timelines.throughput_timeline(study, "timeline"), timelines.queue_timeline(study, "queues")]
        queues_first = request.metric in QUEUE_COLUMNS or not request.metric and not has_events(study)
        return next(filter(None, both[::-1] if queues_first else both), None)
    if request.kind == "cdf":
        return cdf(study, file_name(study, "cdf"), request.scale)
    if request.kind in ("steps", "ranks"):
        draw = breakdown.steps if request.kind == "steps" else breakdown.ranks
        return draw(study, file_name(study, request.kind))

    metric = metric_of(request.metric) if request.metric else study.metric
    study = Study(study.results, study.job, metric, request.x)
    if not metric.means(study.points) and not any(point.unfinished for point in study.points):
        return None
    if request.kind == "heatmap":
        keys = two_keys(study, request.x, request.y)
        return heatmap(study, metric, keys, metric_name(study, metric, "-heatmap"), request.scale) if keys else None
    if request.kind == "curve" and study.swept:
        return curves(study, study.swept, metric, metric_name(study, metric), request.scale)
    points = study.points if len(study.points) <= 12 else study.focus
    return bars(study, metric, points, metric_name(study, metric, "-bars" * bool(study.swept)), request.scale)


def of_metrics(study: Study) -> Iterator[Chart]:
    metric, swept = study.metric, study.swept
    if swept is None:
        yield bars(study, metric, study.points, metric_name(study, metric))
    else:
        yield curves(study, swept, metric, metric_name(study, metric))
        if metric.more_is_better and RELATIVE.means(study.points):
            relative = curves(Study(study.results, study.job, RELATIVE), swept, RELATIVE, metric_name(study, RELATIVE))
            yield replace(relative, is_answer=len(study.results.jobs) == 1)
        # With several jobs in a study, how the designs compare before any loss is a finding of its own.
        loss_free = [point for point in study.points if study.x(point) == 0]
        if swept.is_loss_rate and len(study.results.jobs) > 1 and len(loss_free) > 1:
            yield replace(bars(study, metric, loss_free, metric_name(study, metric, "-without-loss")), is_answer=False)
    if (keys := two_keys(study)) and len(study.values_of(keys[0])) > 2:
        yield heatmap(study, metric, keys, metric_name(study, metric, "-heatmap"))


def has_events(study: Study) -> bool:
    """Whether something starts or stops in mid-run."""
    jobs = study.focus[0].settings["jobs"].values()
    return (any(timelines.fault_times(point) or point.unfinished for point in study.focus)
            or sum("after" not in job for job in jobs) > 1)


def worth_mapping(study: Study) -> str:
    """What to colour the topology by, if the trouble has a place in it."""
    found = [row for point in study.focus for row in study.diagnosis[point]]
    kinds = {row["finding"] for row in found}
    if study.focus[0].settings["topology"]["kind"] == "single-switch":
        return ""
    if kinds & {"pause_tree", "pause_cycle"} or any("deadlock" in point.unfinished for point in study.focus):
        return "pauses"
    if kinds & {"lossy_link", "outage"}:
        return "drops"
    inside = any(row["finding"] == "bottleneck" and is_between_switches(row["subject"]) for row in found)
    return "load" if inside and study.has_a_leader(study.focus) or kinds & {"hash_collision", "slow_link"} else ""


def of_mechanisms(study: Study) -> Iterator[Chart | None]:
    """Drawn for the leading job alone, as most of them show the whole run."""
    job = study.focus[0].settings["jobs"][study.job]
    if job["kind"] == "training":
        yield breakdown.steps(study, file_name(study, "steps"))
        yield breakdown.ranks(study, file_name(study, "ranks"))
    yield breakdown.time_spent(study, file_name(study, "time-spent"))
    if has_events(study) and study.metric is not TIME:
        yield timelines.throughput_timeline(study, "timeline")
    if any(point.counted("pauses", "marks", "drops_buffer") for point in study.focus):
        yield timelines.queue_timeline(study, "queues")
    if measure := worth_mapping(study):
        yield topology(study, measure, f"topology-{measure}")
    if job["kind"] in ("permutation", "incast", "poisson") or len(job.get("flows", [])) >= 8:
        yield cdf(study, file_name(study, "cdf"))


def choose_charts(studies: list[Study]) -> list[Chart]:
    """The first is the headline."""
    results = studies[0].results
    chosen: dict[str, Chart] = {}
    for number, request in enumerate(results.requests, start=1):
        study = Study(results, request.job) if request.job in results.jobs else studies[0]
        chart = requested(study, request) if request.job in ("", study.job) else None
        if chart is None:
            print(f"warning: these results have nothing for chart {number} ({request.kind}) to show", file=sys.stderr)
            continue
        name = f"{chart.name}-{number}" if chart.name in chosen else chart.name
        chosen[name] = replace(chart, name=name, title=request.title)
    for chart in [*(chart for study in studies for chart in of_metrics(study)), *of_mechanisms(studies[0])]:
        if chart:
            chosen.setdefault(chart.name, chart)
    return list(chosen.values())
