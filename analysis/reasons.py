"""Why a case came out as it did, from diagnosis.csv and the run's counters."""

import statistics
from collections import Counter

from analysis import places, text
from analysis.language import listed, say
from analysis.metrics import metric_of
from analysis.results import Point, Row
from analysis.study import Study

NOTABLE_SHARE = 0.05
# A slow part explains the congestion around it, pauses reach beyond theirs, and the busiest link is no fault at all.
PRECEDENCE = {"slow_link": -3, "slow_rank": -3, "pause_tree": -2, "bottleneck": 1}


def states() -> dict[str, str]:
    return {"sending": say("sending"), "peer": say("waiting on a peer"), "paused": say("paused"),
            "congestion_control": say("held back by congestion control"), "resending": say("resending"),
            "timeout": say("waiting on a timeout")}


def activities() -> dict[str, str]:
    return {"compute": say("compute"), "tp": say("tensor-parallel traffic"), "cp": say("context-parallel traffic"),
            "ep": say("expert-parallel traffic"), "pp": say("pipeline traffic"), "dp": say("data-parallel traffic"),
            "bubble": say("bubbles and stragglers")}


def time_shares(study: Study, point: Point) -> dict[str, float]:
    """Of all the seeds' time together, so that one long timeout counts as much as it does in the mean."""
    rows = [row for row in study.diagnosis[point] if row["finding"] == "time"]
    elapsed = {row["seed"]: float(row.get("elapsed_us") or 0) or 1 for row in point.rows}
    total = sum(elapsed[seed] for seed in {row["seed"] for row in rows})
    return {state: sum(float(row["value"]) * elapsed[row["seed"]] for row in rows if row["subject"] == state) / total
            for state in states() if rows}


def step_parts(point: Point) -> dict[str, float]:
    rows = [row for row in point.rows if row.get("compute_us")]
    return {part: statistics.mean(float(row.get(f"{part}_us") or row.get(f"exposed_{part}_us") or 0) for row in rows)
            for part in activities() if rows}


def largest(parts: dict[str, float], names: dict[str, str]) -> str:
    total = sum(parts.values())
    return say(", ").join(say("{share} {part}", share=f"{amount / total:.0%}", part=names[part])
                          for part, amount in Counter(parts).most_common() if amount > NOTABLE_SHARE * total)


def cause(row: Row) -> str:
    subject, value = places.with_arrow(row["subject"]), float(row["value"] or 0)
    return {
        "pause_tree": say("A pause tree began at {port} and paused {victims}, for {time} in all", port=subject,
                          victims=listed(places.with_arrow(row["others"]).split(), 3), time=text.duration(value)),
        "hash_collision": say("Flows collided on {port}, which carried {ratio}× the mean of its equal-cost links",
                              port=subject, ratio=text.number(value)),
        "lossy_link": say("{place} accounts for {share} of the drops", place=subject, share=text.percent(value)),
        "slow_link": say("{port} ran at only {share} of its nominal rate", port=subject, share=text.percent(value))
        if places.is_port(row["subject"]) else
        say("{link} carried only {share} of what the rest could", link=subject, share=text.percent(value)),
        "incast": say("Senders converged on {port}", port=subject)
        + say(", whose queue reached {size}", size=text.size(value)) * bool(value),
        "slow_rank": say("{gpu} took {ratio}× as long to compute as its peers", gpu=subject, ratio=text.number(value)),
        "bottleneck": say("The busiest link was {port}, {share} full on average", port=subject,
                          share=text.percent(value)),
    }.get(row["finding"], "")


def causes(study: Study, point: Point) -> list[str]:
    """Each finding once, from the first seed that shows it."""
    found: dict[str, list[Row]] = {}
    timeouts = metric_of("timeouts").means([point]).get(point, 0)
    # Loss is listed earlier if it made timers expire.
    precedence = PRECEDENCE | {"lossy_link": -1 if timeouts >= 1 else 0}
    for row in sorted(study.diagnosis[point], key=lambda row: precedence.get(row["finding"], 0)):
        found.setdefault(row["finding"], []).append(row)
    sentences = []
    for finding, rows in found.items():
        seeds = len({row["seed"] for row in rows})
        if words := cause(rows[0]):
            if finding == "lossy_link" and timeouts >= 1:
                words += (say(", and a timer expired") if round(timeouts) == 1 else
                          say(", and timers expired {count} times", count=f"{timeouts:,.0f}"))
            how_often = say(" (in {count} of {all} seeds)", count=seeds, all=len(point.rows))
            sentences.append(words + how_often * (seeds < len(point.rows)))
    return sentences


def counters(point: Point) -> str:
    names = {"drops_fault": say("packets lost to faults"), "drops_buffer": say("dropped by switches"),
             "retransmits": say("resent"), "timeouts": say("timeouts"), "marks": say("ECN marks"),
             "pauses": say("pauses")}
    counts = [f"{name} {spread.mean:,.0f}" for column, name in names.items()
              if (spread := metric_of(column).spread(point)) and spread.mean >= 1]
    return say("The whole run's counters: {counts}", counts=say("; ").join(counts)) if counts else ""


def reasons(study: Study, point: Point) -> list[str]:
    """The most important come first, as the terminal shows only those."""
    details = [row["detail"] for row in point.rows if row.get("detail")]
    parts, shares = step_parts(point), time_shares(study, point)
    spent = say("Connections spent their time {parts}", parts=largest(shares, states())) if any(shares.values()) else ""
    nccl = {column: point.rows[0].get(column) for column in ("algorithm", "protocol", "channels")}
    unhindered = shares.get("sending", 0) > 0.9
    return list(filter(None, [
        say("It did not finish: {detail}", detail=details[0]) if details else "",
        say("A step is {parts}", parts=largest(parts, activities())) if any(parts.values()) else "",
        *([*causes(study, point), spent] if unhindered else [spent, *causes(study, point)]),
        say("NCCL ran {algorithm} with the {protocol} protocol on {channels} channels", **nccl)
        if all(nccl.values()) else "",
        counters(point),
    ]))
