name: acme
stacks: {a: {files: a.yml, after: b}, b: {after: [a, bb]}, "": ~}
