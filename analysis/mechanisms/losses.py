"""What lost packets, outages and reordering cost."""

from collections.abc import Iterator

from analysis import captions, text
from analysis.diagnosis import cause
from analysis.language import clauses, say
from analysis.mechanisms.case import Case, count
from analysis.metrics import share_of_line_rate
from analysis.phrases import rough_percent, times
from analysis.places import with_arrow
from analysis.reasons import NOTABLE_SHARE, states
from analysis.results import Point

CUT_BY_LOSS = ("aimd", "nscc", "dctcp", "cubic")


def random_loss(point: Point) -> float:
    """The loss rate, if there is just one."""
    rates = [fault["rate"] for fault in point.faults.values()
             if fault["kind"] == "loss" and fault.get("rate") and fault["burst"] is None]
    return float(rates[0]) if len(rates) == 1 else 0


def packets_in(point: Point, microseconds: float) -> float:
    return float(microseconds * point.port_gbps * 125 / (point.transport["mtu"] + point.transport["overhead"]))


def go_back_n(case: Case, lost: float) -> Iterator[str]:
    point, nic = case.point, case.point.transport.get("nic", {})
    words, resent = say("Go-back-N resends a lost packet and all that followed it"), case.mean("retransmits")
    added = resent / max(1, case.mean("packets"))
    yield say("{words}: {each} for each loss, which adds {share} to the traffic", words=words,
              each=times(resent / lost), share=rough_percent(added)) if case.is_the_only_job else words
    loss = random_loss(point)
    wait = point.round_trip + 1e6 * (nic.get("nak_delay", 0) + nic.get("nak_reaction", 0))
    if loss and point.round_trip and point.job_settings["kind"] == "flows":
        window = text.two_figures(packets_in(point, wait))
        yield say("At full rate W = {window} packets leave before a NAK acts, which leaves 1 ÷ (1 + pW) = {formula}",
                  window=text.number(window), formula=f"1 ÷ (1 + {text.percent(loss)} × {text.number(window)}) = "
                                                      f"{rough_percent(1 / (1 + loss * window))}")
    if nic.get("loss_cut") and point.transport["cc"]["kind"] == "dcqcn":
        yield say("The {nic} also cuts the QP's rate by {cut} at each loss, and DCQCN restores it only slowly",
                  nic=captions.nic_name(point), cut=text.percent(nic["loss_cut"]))


def stalls(case: Case) -> Iterator[str]:
    point, timeouts, timer = case.point, case.mean("timeouts"), case.point.timers.get("first_timeout_us")
    if not timeouts and not point.unfinished:
        yield say("No loss had to wait for a timeout in these runs")
    if not timeouts or not timer or case.shares and not case.shares["timeout"]:
        return
    words = {"count": count(timeouts), "timer": text.duration(timer)}
    yield say("If no later packet reveals a lost tail, NAK or resend, the sender waits {timer} for a timeout", **words)
    if point.facts.get("ranks"):
        yield say("The other ranks wait for that connection, so the stall spreads")
    if not case.is_the_only_job:
        return
    if not case.reference or not case.is_behind:
        yield say("That happens {count} times a run", **words)
        return
    words |= {"total": text.duration(timeouts * timer), "extra": text.duration(case.extra_time)}
    share = timeouts * timer / case.extra_time
    if share > 1.2:
        yield say("The stalls add up to {count} × {timer} = {total}, but the job loses {extra}, as waits overlap",
                  **words)
    elif share > 0.8:
        yield say("The stalls add up to {count} × {timer} = {total}, enough to explain the {extra} lost", **words)
    else:
        yield say("The stalls add up to {count} × {timer} = {total}, which explains up to {share} of the {extra} lost",
                  **words, share=rough_percent(share))


def time_lost(case: Case) -> Iterator[str]:
    parts = [say("{share} {part}", share=rough_percent(case.shares[state]), part=states()[state])
             for state in ("congestion_control", "timeout", "resending") if case.shares.get(state, 0) >= NOTABLE_SHARE]
    if parts and case.is_behind:
        yield say("Connections spent their time {parts}", parts=clauses(parts))


def recovery(case: Case, lost: float) -> Iterator[str]:
    if case.point.goes_back_n:
        yield from go_back_n(case, lost)
    else:
        yield say("Selective repeat resends only what is missing, and keeps sending meanwhile")
        is_held_back = case.is_behind and case.shares.get("congestion_control", 0) >= NOTABLE_SHARE
        if is_held_back and case.point.transport["cc"]["kind"] in CUT_BY_LOSS:
            yield say("But its congestion control takes each loss for congestion, and shrinks the window")
    yield from stalls(case)
    yield from time_lost(case)


def link_layer(case: Case) -> Iterator[str]:
    """What a bad link's own ends do about it."""
    rates = [fault["pre_fec_ber"] for fault in case.point.faults.values() if fault.get("pre_fec_ber")]
    replayed = case.mean("link_retries")
    if len(rates) == 1:
        rate = text.error_rate(rates[0])
        yield (say("FEC mends up to 15 bad symbols in a codeword of 544, and at a raw BER of {rate} some have more",
                   rate=rate) if replayed or case.mean("drops_fault") else
               say("FEC mends up to 15 bad symbols in a codeword of 544, and at a raw BER of {rate} none had more",
                   rate=rate))
    if replayed:
        yield say("Link-level retry replays {count} frames a run on their own cable, so the transport sees no loss",
                  count=count(replayed))


def loss(case: Case) -> Iterator[str]:
    rows, lost, overflowed = case.finding("lossy_link"), case.mean("drops_fault"), case.mean("drops_buffer")
    if random_loss(case.point) and not lost and not case.mean("link_retries"):
        yield say("No packet happened to be lost in these runs")
    if not case.is_the_only_job and case.shares and not case.shares["resending"] + case.shares["timeout"]:
        return  # They were another job's packets.
    if rows and lost:
        place = say("the hosts") if rows[0]["subject"] == "host*" else with_arrow(rows[0]["subject"])
        yield (say("{count} packets a run are lost at {place}, while {all} are delivered", count=count(lost),
                   place=place, all=count(case.mean("packets"))) if case.is_the_only_job else
               say("Packets are lost at {place}", place=place))
        yield from recovery(case, lost + overflowed)
    elif overflowed and case.met_the_whole_run and case.is_behind and not case.point.unfinished:
        yield (say("The watchdog ends the pause by dropping what is queued: {count} packets", count=count(overflowed))
               if case.mean("drops_watchdog") else
               say("Full buffers drop {count} packets a run", count=count(overflowed)))
        yield from recovery(case, overflowed)


def outage(case: Case) -> Iterator[str]:
    point, rows = case.point, case.finding("outage")
    faults = [fault for fault in point.faults.values()
              if fault["kind"] == "down" and case.was_running(1e6 * fault["start"], 1e6 * float(fault["end"]))]
    if not rows or not faults:
        return
    lasts = all(fault["end"] == "inf" and not fault.get("duration") for fault in faults)
    yield say("{place} went down and stayed down", place=rows[0]["subject"]) if lasts else cause(rows[0])
    sprays, has_ports = point.sprays, point.settings["topology"].get("planes", 1) > 1
    if "failed" in point.unfinished and point.timers:
        yield (say("A QP is pinned to one port, so its retries cannot reach the others") if has_ports and not sprays
               else
               say("No retry gets through before the QP gives up"))
        yield say("It gives up after {time}, and one failed QP fails the job",
                  time=text.long_duration(point.timers["patience_us"] / 1e6))
    elif lasts and sprays and (share := share_of_line_rate(point)):
        yield say("The transport moves its packets to the paths that still work, and keeps {share} of line rate",
                  share=rough_percent(share))
    else:
        yield from stalls(case)


def reordering(case: Case) -> Iterator[str]:
    point = case.point
    if (point.goes_back_n and point.counted("retransmits") and not point.counted("drops_fault", "drops_buffer")
            and point.settings["routing"]["kind"] in ("spray", "adaptive", "flowlet")):
        yield say("Packets that take different routes overtake each other, and go-back-N takes each gap for a loss")
        yield say("Nothing was dropped, yet {resent} packets were resent to deliver {all}",
                  resent=count(case.mean("retransmits")), all=count(case.mean("packets")))
