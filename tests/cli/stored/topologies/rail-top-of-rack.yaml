# The servers, switches and cables of rail-optimised.yaml, wired top-of-rack: all 8 NICs of two servers share a leaf.
kind: rail
wiring: tor
hosts: 32
rails: 8
hosts_per_leaf: 2
spines: 8
link: {rate: 400Gbps, delay: 500ns}
