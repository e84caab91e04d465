# Two jobs share a rail fabric with half as many uplinks as downlinks. The neighbour's rings collide on some uplinks. With
# Kmin set above the queue at which PFC begins, nothing is marked, so nothing tells those senders to slow down. The queues stay
# full, and pauses spread through the spines. The pauses are the symptom: it is mostly the wait in those queues that holds up
# the experts' all-to-all, and with it every layer.
title: Steps are slow and PFC pauses are up. Is the ECN threshold too high?

topology: {kind: rail, hosts: 32, hosts_per_leaf: 8, spines: 4, link: {rate: 400Gbps, delay: 500ns}}
host: h100

jobs:
  train:
    kind: training
    model: mixtral-8x7b
    parallel: {tp: 8, ep: 8}
    sequence: 8192
    global_batch: 96
    hosts: [host0..host3, host8..host11, host16..host19, host24..host27]
    placement: spread
  neighbour: # It outlasts the step.
    kind: all-gather
    size: 4GiB
    iterations: 170
    hosts: [host4..host7, host12..host15, host20..host23, host28..host31]
    placement: spread

designs:
  DCQCN: {transport: {kind: rocev2, qps: 2}}
sweep:
  switch.ecn.kmin, switch.ecn.kmax: [[1600kB, 6400kB], [25600kB, 102400kB]]
baseline: {switch.ecn.kmin: 1600kB, switch.ecn.kmax: 6400kB} # The default at 400 Gb/s.
fidelity: sampled

charts:
  - {kind: bars, job: train, metric: step_us}
  - {kind: bars, job: train, metric: pauses}

expect:
  - {metric: status, is: ok}
  - {at: {switch.ecn.kmin: 25600kB}, job: train, metric: relative_throughput, max: 0.9}
  - {at: {switch.ecn.kmin: 25600kB}, metric: pauses, min: 10000}
  - {metric: drops_buffer, max: 0}
