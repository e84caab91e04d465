# Two all-to-all jobs on leaves that are oversubscribed 4:1. With leaves of their own they share no link. Mixed on the same
# leaves, a job alone is faster, since it has every leaf's uplinks; but it loses half of them when its neighbour starts.
title: Do two jobs on one fabric slow each other down?

topology: {kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 8, link: {rate: 400Gbps, delay: 1us}}
transport: infiniband
jobs:
  ours: {kind: all-to-all, size: 256MiB, hosts: [host0..host15]}
  theirs: {kind: all-to-all, size: 256MiB, hosts: [host16..host31]}

designs:
  own leaves, in turn: {jobs: {theirs: {after: ours}}}
  own leaves, at once: {}
  mixed, in turn:
    jobs:
      ours: &left {hosts: [host0..host3, host8..host11, host16..host19, host24..host27]}
      theirs: {hosts: &right [host4..host7, host12..host15, host20..host23, host28..host31], after: ours}
  mixed, at once: {jobs: {ours: *left, theirs: {hosts: *right}}}
fidelity: flow

expect:
  - {design: "own leaves, at once", metric: busbw_GBps, relative_to: "own leaves, in turn", near: 1, within: 1%}
  - {design: "mixed, at once", metric: busbw_GBps, relative_to: "mixed, in turn", near: 0.5, within: 5%}
  # 8 of a host's 15 peers are under other leaves, against 12.
  - {design: "mixed, at once", metric: busbw_GBps, relative_to: "own leaves, at once", near: 0.667, within: 5%}
