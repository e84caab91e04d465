# 32 servers with 8 NICs each. NIC r of every server goes to a leaf of rail r, so a ring that stays on its rail crosses
# a spine only between the two groups of 16 servers. The spines also join the rails.
kind: rail
hosts: 32
rails: 8
hosts_per_leaf: 16
spines: 8
link: {rate: 400Gbps, delay: 500ns}
