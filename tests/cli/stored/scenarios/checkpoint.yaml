# The ring needs half of the uplink, but shares it flow by flow with six checkpoint writers. A class of its own guarantees it
# every other turn, which is all that it needs. Limiting the writers' rate protects it too, but slows the checkpoint even
# after the ring has finished.
title: What does a checkpoint do to a job on the same fabric?

topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 8, link: {rate: 100Gbps, delay: 1us}, uplink: {rate: 200Gbps}}
jobs:
  gradients: {kind: all-reduce, size: 32MiB, hosts: [host0, host1, host8, host9]}
  checkpoint: {kind: checkpoint, size: 600MB, hosts: [host2..host7], storage: [host10..host15]}

designs:
  one after the other: {jobs: {checkpoint: {after: gradients}}}
  together: {}
  together, in separate classes: {jobs: {checkpoint: {class: 1}}}
  together, checkpoint rate-limited: {jobs: {checkpoint: {transport: {max_rate: 16Gbps}}}}
repeats: 3
fidelity: packet

expect:
  - {design: together, job: gradients, metric: busbw_GBps, relative_to: one after the other, max: 0.6} # Two flows in eight: 50 Gb/s.
  - {design: "together, in separate classes", job: gradients, metric: busbw_GBps, relative_to: one after the other, min: 0.95}
  - {design: "together, checkpoint rate-limited", job: gradients, metric: busbw_GBps, relative_to: one after the other, min: 0.95}
  - {design: "together, checkpoint rate-limited", job: checkpoint, metric: time_us, relative_to: "together, in separate classes", min: 1.5}
