a: &x
  - {from: host0, size: 1}
  - {b: c}
b: *x
t: |
  - {d: e}
