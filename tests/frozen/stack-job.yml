# Merged into stack.yml for the samples with identities, which skip this job.
services:
  migrate:
    image: 192.0.2.1:5000/box:multi
    command: "true"
    deploy: {mode: replicated-job}
