# Four hosts send to host0, and DCQCN should give each a quarter. A sender that ignores marks keeps the queue long, so the
# others go on cutting their rates until it has the link to itself. If the receiver reports no marks, nobody slows down,
# and PFC holds the queue, at the price that victim-flow.yaml shows.
title: What does one NIC that ignores ECN marks do to the others?

topology: {kind: single-switch, hosts: 5, link: {rate: 100Gbps, delay: 1us}}
jobs:
  others: {kind: incast, senders: [host2..host4], size: 10MB}
  suspect: {kind: flows, flows: [{from: host1, to: host0, size: 200MB}]} # It outlasts the others.

designs:
  healthy: {} # DCQCN is slow to give the suspect the whole link once the others have finished.
  a sender ignores marks: {faults: {deaf: {kind: no-cnp, where: host1}}}
  the receiver ignores marks: {faults: {deaf: {kind: no-cnp, where: host0}}}
repeats: 5
fidelity: packet

charts:
  - {kind: bars, job: others}
  - {kind: timeline}

expect:
  - {design: healthy, job: others, metric: goodput_gbps, near: 73.5, within: 20%} # Three quarters of the link.
  - {design: healthy, metric: pauses, max: 0}
  - {design: a sender ignores marks, job: suspect, metric: goodput_gbps, min: 90}
  - {design: a sender ignores marks, job: others, metric: time_us, min: 16ms} # Not before the suspect's 200 MB are through.
  - {design: the receiver ignores marks, metric: pauses, min: 1}
  - {design: the receiver ignores marks, metric: peak_queue_bytes, relative_to: healthy, min: 2}
