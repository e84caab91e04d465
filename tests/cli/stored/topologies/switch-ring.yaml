# Five switches in a ring, with a host on each. Shortest routes that go two hops round it wait on each other in a
# circle, which is all that a PFC deadlock needs.
kind: graph
hosts: 5
switches: [s0, s1, s2, s3, s4]
link: {rate: 100Gbps, delay: 1us}
links: [host0--s0, host1--s1, host2--s2, host3--s3, host4--s4,
        s0--s1, s1--s2, s2--s3, s3--s4, s4--s0]
