a: &x {b: [1, 0x1f, 1_000, 0755, .5, ~, no, "\u00e9\n"]}
c:
  <<: *x
  d: !reset null
  e: !override |
    text
? f
: >-
  folded
---
- 2001-01-01
