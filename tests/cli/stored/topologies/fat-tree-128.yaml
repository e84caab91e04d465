# The textbook three-tier fat-tree of 8-port switches: 128 hosts, full bisection.
kind: fat-tree
k: 8
link: {rate: 400Gbps, delay: 1us}
