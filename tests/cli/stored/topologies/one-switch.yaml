# Sixteen hosts on one switch: no hashing, and no link shared except the receiver's.
kind: single-switch
hosts: 16
link: {rate: 400Gbps, delay: 1us}
