# The project behind plan-2.json. Never edit it.
name: acme
stacks:
  first: stack.yml
  second: {files: stack.yml, after: first}
environments:
  live: {suffix: -live}
