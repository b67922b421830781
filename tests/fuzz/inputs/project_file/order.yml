name: acme
stacks:
  a: {files: a.yml, after: b}
  b: !override {files: b.yml, after: c}
  c: c.yml
