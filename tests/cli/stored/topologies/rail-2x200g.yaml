# rail-optimised.yaml with each NIC's 400G split into two 200G ports. The capacity is the same, but a RoCEv2 QP is
# pinned to one port, so a lone QP gets half of it.
kind: rail
hosts: 32
rails: 8
hosts_per_leaf: 16
spines: 8
link: {rate: 200Gbps, delay: 500ns, count: 2}
uplink: {rate: 400Gbps}
