# bench/flow.py runs this at both fidelities, and on more hosts.
title: A 1 GiB all-reduce on 256 GPUs

topology: {kind: rail, hosts: 32, link: {rate: 400Gbps, delay: 500ns}}
host: h100
jobs:
  test: {kind: all-reduce, size: 1GiB}
fidelity: flow
