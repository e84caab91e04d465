# Meta reports about 86% throughput at 1% loss and gives no conditions. This shows where our model gives that figure,
# and where it does not. Nothing is expected of it, since nothing was tuned to it.
title: MetaRoCE at 1% loss

topology: {kind: single-switch, hosts: 2}
switch: {latency: 0} # The round trip is then four link delays, and serialisation.
transport: metaroce
jobs:
  copy: {kind: flows, flows: [{from: host0, to: host1, size: 256MiB}]}
faults:
  loss: {kind: loss, where: host*, rate: 0}

designs:
  epsilon 1: {}
  epsilon 2: {transport: {cc: {epsilon: 2}}}
sweep:
  topology.link.rate: [200Gbps, 400Gbps, 800Gbps]
  topology.link.delay: [1us, 2us, 3us, 5us]
  faults.loss.rate: [0, 1%]
repeats: 5
