# Go-back-N pays a round trip for each loss, and a timeout whenever the NAK or the first resend is lost too. With W packets
# in a round trip (116 here), a loss rate p leaves 1 / (1 + pW + 2p^2 x timeout / packet time) of the goodput.
# At 1% the round trips take just over half, whatever the timer. The rest of the collapse is the timeout.
title: How much of RoCE's collapse under loss is the timeout?

topology: {kind: single-switch, hosts: 2, link: {rate: 400Gbps, delay: 2us}}
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host1, size: 128MiB}]}
faults:
  loss: {kind: loss, where: host*, rate: 1%}

designs:
  no loss: {faults: null}
  1% loss: {}
  1% loss, adaptive retransmission: {transport: {first_timeout: 50us}} # The timer starts short, and doubles.

sweep:
  transport.timeout: [50us, 200us, 1ms, 4ms, 67ms, 4.29s] # The last is NCCL's default.
repeats: 5
fidelity: packet

expect:
  - {design: 1% loss, at: {transport.timeout: 50us}, metric: goodput_gbps, relative_to: no loss, near: 0.44, within: 10%}
  # Only six or seven timeouts are expected in a run, so the seeds scatter round the formula's 0.085.
  - {design: 1% loss, at: {transport.timeout: 4ms}, metric: goodput_gbps, relative_to: no loss, near: 0.085, within: 40%}
  - {design: 1% loss, at: {transport.timeout: 4.29s}, metric: goodput_gbps, relative_to: no loss, max: 0.001}
  - {design: "1% loss, adaptive retransmission", metric: goodput_gbps, relative_to: no loss, near: 0.44, within: 10%}
