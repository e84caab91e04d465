# No shared link and no hashing: what loss alone does to each transport. Go-back-N resends a round trip of packets for
# each loss, and waits for its timer after a double loss. Selective repeat resends one packet, and is then limited by how its
# window takes a loss, and by its own timer.
title: How much goodput does each transport keep as packets are lost?

topology: {kind: single-switch, hosts: 2, link: {rate: 400Gbps, delay: 2us}}
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host1, size: 256MiB}]}
faults:
  loss: {kind: loss, where: host*, rate: 0}

designs:
  RoCEv2: {transport: rocev2}
  RoCEv2, fast retry: {transport: {kind: rocev2, timeout: 200us}}
  MetaRoCE: {transport: metaroce}
  IRN: {transport: irn}
  Ultra Ethernet: {transport: uet}
  InfiniBand: {transport: infiniband}
  TCP, 10 connections: {transport: {kind: tcp, qps: 10, tail_probe: 2ms}}

sweep:
  faults.loss.rate: [0, 0.001%, 0.01%, 0.1%, 0.3%, 1%, 3%, 10%]
repeats: 5
fidelity: packet

expect:
  # Go-back-N keeps 1 / (1 + pW + 2p^2 x timeout / packet time), with W = 116 packets in a round trip.
  - {design: RoCEv2, at: {faults.loss.rate: 0.01%}, metric: relative_throughput, near: 0.988, within: 1%}
  - {design: RoCEv2, at: {faults.loss.rate: 1%}, metric: relative_throughput, near: 0.085, within: 25%}
  - {design: InfiniBand, at: {faults.loss.rate: 1%}, metric: relative_throughput, near: 0.085, within: 25%}
  - {design: "RoCEv2, fast retry", at: {faults.loss.rate: 1%}, metric: relative_throughput, near: 0.38, within: 10%}
  - {design: MetaRoCE, at: {faults.loss.rate: 1%}, metric: goodput_gbps, relative_to: "RoCEv2, fast retry", min: 1.5}
  - {design: IRN, at: {faults.loss.rate: 1%}, metric: goodput_gbps, relative_to: RoCEv2, min: 2}
  - {design: Ultra Ethernet, at: {faults.loss.rate: 1%}, metric: goodput_gbps, relative_to: RoCEv2, min: 2}
