# The classic access, aggregation and core network, here called leaf, spine and core.
# Each access switch has 16 x 100G below and 2 x 200G above, which is 4:1. The aggregation tier adds no more:
# 4 x 200G down and 2 x 400G up, to both cores.
kind: clos
pods: 2
leaves_per_pod: 4
spines_per_pod: 2
cores: 2
core_wiring: full
hosts_per_leaf: 16
link: {rate: 100Gbps, delay: 1us}
uplink: {rate: 200Gbps}
core_link: {rate: 400Gbps}
