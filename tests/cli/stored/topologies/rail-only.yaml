# The servers of rail-optimised.yaml with no spines: a leaf for each rail, and no route from one rail to another.
kind: rail
hosts: 32
rails: 8
spines: 0
link: {rate: 400Gbps, delay: 500ns}
