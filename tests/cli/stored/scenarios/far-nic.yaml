# A GPU normally shares a PCIe switch with its NIC. If it must go through the CPU, or across to the other socket, that path
# is slower than the NIC. Its rings slow down, and the all-reduce ends only when they do: one GPU sets the pace for all 32.
title: What does one GPU far from its NIC cost?

topology: {kind: rail, hosts: 4, link: {rate: 400Gbps, delay: 500ns}}
host: h100
transport: infiniband
jobs:
  gradients: {kind: all-reduce, size: 4GiB, algorithm: ring}

designs:
  same PCIe switch: {}
  another PCIe switch: {host: {at: {host1.gpu2: {nic_path: other-switch}}}}
  the other socket: {host: {at: {host1.gpu2: {nic_path: other-socket}}}}
fidelity: flow

expect:
  # Eight rails, each at the pace of the slowest: host.host_bridge is 40 GB/s, and host.socket_link 22.
  - {design: another PCIe switch, metric: busbw_GBps, near: 320, within: 5%}
  - {design: the other socket, metric: busbw_GBps, near: 176, within: 5%}
  - {design: same PCIe switch, metric: busbw_GBps, min: 350}
