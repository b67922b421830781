# How many tasks a plan starts, stops and restarts. test_counts.py counts real ones.
cluster: mixed

x-parts:
  - &idle {image: "192.0.2.1:5000/box:multi", command: sleep 9999, networks: [host]}
  - &quick {parallelism: 0, monitor: 100ms}

states:
  running:
    - file:
        services:
          agent: {<<: *idle, deploy: {mode: global, update_config: *quick}}
          pinned: {<<: *idle, deploy: {placement: {constraints: [node.hostname == node3]}}}
        networks: {host: {external: true}}

cases:
  - name: a paused node keeps the old task of a global service
    before: running
    availability: {node3: pause}
    file:
      services:
        agent: {command: sleep 9998}
    changes:
      service agent: {action: update, tasks: {start: 0, stop: 0, restart: 2}}
    problems:
      - warning: "keeps its old task until it is active again: node3"

  - name: a task that is held to a paused node is not stopped for an update
    before: running
    availability: {node3: pause}
    file:
      services:
        pinned: {command: sleep 9998}
    status: 1
    changes:
      service pinned: {notes: [stops 1 task, 1 task finds no node]}
    problems:
      - error: "node3: is paused"
