kind: pipeline
type: exec
name: a
---
kind: pipeline
platform: {os: windows}
depends_on: [a]
steps: [{name: b, image: c, commands: [d]}]
---
kind: secret
