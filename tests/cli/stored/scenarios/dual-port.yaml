# A RoCEv2 QP is pinned to one port, so it takes two QPs to fill two. What the second port buys is survival: when a cable
# fails, a transport that can change ports carries on at half rate, where a single-port NIC is cut off.
# Each port has its own switch here. On one switch, ECMP could hash both ports' traffic to the same port of the receiver.
title: Two 200G ports or one 400G?

topology: {kind: multi-plane, planes: 2, leaves: 1, spines: 0, hosts_per_leaf: 2, link: {rate: 200Gbps, delay: 1us}}
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host1, size: 128MiB}]}
  after-a-cut: {kind: flows, start: 10ms, flows: [{from: host0, to: host1, size: 128MiB}]}
faults:
  cut: {kind: down, where: host0--plane0.leaf0, start: 10.1ms}

designs:
  1 x 400G, RoCEv2: {topology: &one-port {planes: 1, link: {rate: 400Gbps}}}
  1 x 400G, MetaRoCE: {topology: *one-port, transport: metaroce}
  2 x 200G, RoCEv2, 1 QP: {}
  2 x 200G, RoCEv2, 2 QPs: {transport: {qps: 2}}
  2 x 200G, MetaRoCE: {transport: metaroce}
repeats: 3
fidelity: packet

charts:
  - {kind: bars, job: after-a-cut}

expect:
  - {design: "2 x 200G, RoCEv2, 1 QP", job: copy, metric: goodput_gbps, relative_to: "1 x 400G, RoCEv2", near: 0.5, within: 2%}
  - {design: "2 x 200G, RoCEv2, 2 QPs", job: copy, metric: goodput_gbps, relative_to: "1 x 400G, RoCEv2", near: 1, within: 2%}
  - {design: "2 x 200G, MetaRoCE", job: copy, metric: goodput_gbps, relative_to: "1 x 400G, MetaRoCE", near: 1, within: 2%}
  - {design: "2 x 200G, MetaRoCE", job: after-a-cut, metric: goodput_gbps, near: 193, within: 5%}
  - {design: "2 x 200G, RoCEv2, 2 QPs", job: after-a-cut, metric: status, is: failed}
  - {design: "1 x 400G, MetaRoCE", job: after-a-cut, metric: status, is: failed}
