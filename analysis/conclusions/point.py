"""Conclusions about one point of the sweep."""

from analysis import captions, findings, names, text
from analysis.conclusions.parts import (MOST_NAMED, Cases, Conclusion, amounts, and_stuck, failures, figures,
                                        located_figures, named, stuck, with_name)
from analysis.language import clauses, either, listed, say
from analysis.metrics import OF_THE_BILL, SETTLING, Metric, share_of_line_rate
from analysis.phrases import rough_percent, times
from analysis.results import Point
from analysis.settling import queue_histories
from analysis.study import Study


def absolute(study: Study, points: list[Point]) -> Conclusion:
    """Where a ratio would say little: for a counter, a single case, or a reference that did not finish."""
    means = study.metric.means(points)
    lacking = [point for point in points if point not in means and point.unfinished]
    cases: Cases = {point: None for point in points}
    if not means and not lacking:
        return Conclusion([text.capital(say("these runs have no {subject}", subject=study.subject(study.metric)))])
    if not lacking:
        share = share_of_line_rate(points[0]) if len(points) == 1 and study.metric.is_speed else None
        words = located_figures(study, points)
        return Conclusion([say("{sentence}, which is {share} of line rate", sentence=words, share=rough_percent(share))
                           if share else words, *failures(study, points)], cases)
    lead = (say("{job} does not finish: {failures}", job=study.job_name, failures=captions.failures_of(points[0]))
            if len(study.points) == 1 else
            say("{job} does not finish with {names}", job=study.job_name, names=stuck(study, lacking, points)))
    if len(lacking) > 2 and means:
        lead = say("{job} finishes only with {names}", job=study.job_name,
                   names=listed(study.quoted(point, points) for point in means))
    elif means:
        lead = say("{sentence}, but does with {names}", sentence=lead,
                   names=either(study.quoted(point, points) for point in points if point in means))
    return Conclusion([findings.located(study, points, lead), figures(study, points), *failures(study, points)], cases)


def between_designs(study: Study, everyone: list[Point]) -> Conclusion:
    points = named(study, everyone, study.metric)
    first, *others = points
    cases: Cases = {point: first for point in others}
    said, lacking = amounts(study, cases, points)
    is_of_the_bill = study.metric.column in OF_THE_BILL
    if not said or not (study.metric.is_time or study.metric.is_speed or is_of_the_bill):
        return absolute(study, points if said else study.compared(everyone)[:2 * MOST_NAMED])
    words = {"reference": study.quoted(first, points), "job": study.job_name, "amounts": said}
    if study.gap(everyone) < 0.01 and len(everyone) > 2:
        lead = say("{subject} is the same, to within 1%, in every case", subject=study.subject(study.metric))
    elif study.gap(points) < 0.01:
        lead = say("{subject} is the same, to within 1%, with {names}", subject=study.subject(study.metric),
                   names=listed(study.quoted(point, points) for point in points))
    elif is_of_the_bill:
        lead = say("compared with {reference}, {subject} is {amounts}", **words, subject=study.subject(study.metric))
    else:
        lead = and_stuck(study, say("compared with {reference}, {job} takes {amounts}", **words)
                         if study.metric.is_time else say("compared with {reference}, {job} runs {amounts}", **words),
                         lacking, points)
    return Conclusion([findings.located(study, points, lead), figures(study, points), *failures(study, points)],
                      {first: None} | cases)


def effect(study: Study, cases: dict[Point, Point]) -> Conclusion:
    """What one change of a swept key does to each design."""
    metric, points = study.metric, list(cases)
    words = {"cause": names.change(study.results, cases[points[0]], points[0]), "job": study.job_name,
             "subject": study.subject(metric)}
    said, lacking = amounts(study, dict(cases), points)
    means = metric.means([*points, *cases.values()])
    moves = [with_name(study, say("from {old} to {new}", old=metric.stated(means[old]), new=metric.stated(means[new])),
                       new, points) for new, old in cases.items() if new in means and old in means]
    if not moves:
        return absolute(study, points)
    moved = say("{subject} goes {moves}", **words, moves=clauses(moves))
    is_no_shorter = all(means.get(new, 0) > 0.99 * means.get(old, 0) for new, old in cases.items())
    if not any(means.values()):
        sentences = [say("{cause} leaves {subject} at 0", **words)]
    elif all(study.gap([new, old]) < 0.01 for new, old in cases.items()):
        sentences = [say("{cause} changes {subject} by under 1%", **words), figures(study, points)]
    elif metric.unit == "time" and not metric.is_time and said and is_no_shorter:
        sentences = [say("{cause} makes {subject} {amounts}", **words, amounts=said), moved]
    elif not (metric.is_time or metric.is_speed):
        sentences = [say("{cause} changes {subject} {moves}", **words, moves=clauses(moves))]
    else:
        lead = (say("{cause} makes {job} take {amounts}", **words, amounts=said) if metric.is_time else
                say("{cause} makes {job} run {amounts}", **words, amounts=said))
        sentences = [and_stuck(study, lead, lacking, points), moved]
    return Conclusion([*map(text.capital, sentences), *failures(study, points)], dict(cases),
                      all(old is new.baseline for new, old in cases.items()))


def metric_slowdown(point: Point) -> float | None:
    """Of training, against the healthy design or the same run without faults."""
    spread = Metric("slowdown", "slowdown").spread(point)
    return spread.mean if spread and spread.mean >= 1.01 else None


def at_one_point(study: Study) -> Conclusion:
    points = study.compared(study.focus)
    if all(point.baseline and point.baseline is not point for point in points):
        chosen = named(study, points, study.metric)
        return effect(study, {point: point.baseline for point in chosen if point.baseline})
    if len(points) == 1 and (slowdown := metric_slowdown(points[0])):
        words = {"job": study.job_name, "share": rough_percent(slowdown - 1)}
        lead = (say("The faults make {job} take {share} longer", **words) if points[0].faults else
                say("Compared with the healthy design, {job} takes {share} longer", **words))
        return Conclusion([lead, figures(study, points)], {points[0]: None})
    return between_designs(study, study.focus)


def over_seeds(study: Study) -> Conclusion:
    metric, points = study.metric, named(study, study.focus, study.metric)
    spreads = {point: spread for point in points if (spread := metric.spread(point))}
    shares = {point: share for point in spreads if metric.is_speed and (share := share_of_line_rate(point))}
    ranges = []
    for point, spread in spreads.items():
        low, high = ((rough_percent(shares[point] * end / spread.mean) if point in shares else metric.stated(end))
                     for end in (spread.least, spread.most))
        words = low if low == high else say("{low} to {high}", low=low, high=high)
        ranges.append(with_name(study, say("{share} of line rate", share=words) if point in shares else words,
                                point, points))
    if not ranges:
        return absolute(study, points)
    lead = say("from run to run, {subject} is {values}", subject=study.subject(metric), values=clauses(ranges))
    return Conclusion([findings.located(study, points, lead), figures(study, points)],
                      {point: None for point in points})


def settling(study: Study) -> Conclusion:
    histories = queue_histories(study, named(study, study.focus, SETTLING))
    if not histories:
        return Conclusion([say("No queue was recorded; that needs packets, and `record` on")])
    points = list(histories)
    gone = [with_name(study, say("after {count} round trips", count=times(history.settled)), point, points)
            for point, history in histories.items() if history.settled is not None]
    lead = say("The queue is gone for good {amounts}", amounts=clauses(gone)) if gone else ""
    if lasting := {point: history for point, history in histories.items() if history.settled is None}:
        words = {"lead": lead, "names": either(study.quoted(point, points) for point in lasting),
                 "count": times(min(history.samples[-1][0] for history in lasting.values()))}
        lead = (say("{lead}, but not even after {count} with {names}", **words) if gone else
                say("The queue is not gone for good even after {count} round trips with {names}", **words))
    first = points[0]
    terms = say("An idle round trip is {time}, and a queue counts as gone below the {size} sent in one",
                time=text.duration(first.round_trip), size=text.size(histories[first].short))
    return Conclusion([lead, terms], {point: None for point in points})
