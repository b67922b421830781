# Whether each task finds a node, and what the plan says if it does not.
cluster: mixed

x-parts:
  - &idle {image: "192.0.2.1:5000/box:multi", command: sleep 9999, networks: [host]}
  - &one_gpu {reservations: {generic_resources: [{discrete_resource_spec: {kind: gpu, value: 1}}]}}
  - &two_gpus {reservations: {generic_resources: [{discrete_resource_spec: {kind: gpu, value: 2}}]}}
  - &port [{target: 80, published: 7000, mode: host}]

base:
  file:
    networks: {host: {external: true}}

states:
  neighbour:
    - stack: t
      file:
        services:
          all: {<<: *idle, ports: *port, deploy: {mode: global, resources: *one_gpu}}
  full:
    - file:
        services:
          old: {<<: *idle, deploy: {mode: global, resources: *two_gpus}}
  one-on-each:
    - file:
        services:
          web:
            <<: *idle
            deploy:
              replicas: 3
              placement: {max_replicas_per_node: 1}
              update_config: {order: start-first, monitor: 100ms}
  db-on-node2:
    - availability: {node1: pause, node3: pause}
      file:
        services:
          db: {<<: *idle, volumes: ["data:/data"], deploy: {update_config: {monitor: 100ms}}}
        volumes: {data: {}}

cases:
  - name: each node gives its reason
    before: db-on-node2
    file: &nvme
      services:
        db: {deploy: {placement: {constraints: [node.labels.disk == nvme]}}}
    status: 1
    problems:
      - name: s_db
        at: node.labels.disk == nvme
        error: &reasons
          - 0 of 1 task can be placed
          - 'node1: node.labels.disk is "ssd", not "nvme"'
          - 'node2: node.labels.disk is "hdd", not "nvme"'
          - 'node3: node.labels.disk is not set, and must be "nvme"'

  - name: force makes it a warning
    before: db-on-node2
    file: *nvme
    options: [--force]
    problems:
      - warning: *reasons

  - name: a constraint key that no node has is named
    file:
      services:
        web: {<<: *idle, deploy: {placement: {constraints: [node.label.disk==ssd]}}}
    status: 1
    problems:
      - warning: did you mean "node.labels.disk"
      - error: node.label.disk is no key that a node has

  - name: a host port of another stack is taken
    before: neighbour
    file:
      services:
        web: {<<: *idle, ports: *port}
    status: 1
    problems:
      - error: "node1, node2, node3: has a task on host port 7000/tcp"

  - name: what another stack has reserved is counted
    before: neighbour
    file:
      services:
        web: {<<: *idle, deploy: {replicas: 4, resources: *one_gpu}}
    status: 1
    problems:
      - error: "3 of 4 tasks can be placed\nnode1, node2, node3: has 0 gpu left, and a task reserves 1"

  - name: a service that has left the file keeps its room
    before: full
    file: &successor
      services:
        old: null
        new: {<<: *idle, deploy: {replicas: 3, resources: *two_gpus}}
    status: 1
    problems:
      - {name: s_new, error: 0 of 3 tasks can be placed}
      - {name: s_old, warning: is not in the file}

  - name: room that the plan itself frees is counted
    before: full
    file: *successor
    options: [--prune]
    changes:
      service old: {action: remove, tasks: {start: 0, stop: 3, restart: 0}}
      service new: {action: create, tasks: {start: 3, stop: 0, restart: 0}}

  - name: an update that starts first needs room for one more
    before: one-on-each
    file:
      services:
        web: {environment: {A: "1"}}
    status: 1
    problems:
      - error: [would hang, stop-first]

  - name: an update that stops first does not
    before: one-on-each
    file:
      services:
        web: {environment: {A: "1"}, deploy: {update_config: {order: stop-first}}}
    changes:
      service web: {action: update, tasks: {start: 0, stop: 0, restart: 3}}

  - name: tasks that fit only in some orders are a warning
    file:
      services:
        big: {<<: *idle, deploy: {resources: *two_gpus}}
        small: {<<: *idle, deploy: {replicas: 3, resources: *one_gpu}}
    problems:
      - warning: room is tight next to s_small

  - name: tasks that fit in no order are an error
    file:
      services:
        big: {<<: *idle, deploy: {resources: *two_gpus}}
        small: {<<: *idle, deploy: {replicas: 5, resources: *one_gpu}}
    status: 1
    problems:
      - error: 4 of 5 tasks can be placed next to those of s_big

  - name: a drained node is waited for
    availability: {node2: drain}
    file:
      services:
        db: &on_hdd {<<: *idle, deploy: {placement: {constraints: [node.labels.disk==hdd]}}}
    problems:
      - warning: "node2: is drained"

  - name: a drained node does not excuse a service that it could not take
    availability: {node2: drain}
    file: &lost
      services:
        db: *on_hdd
        lost: {<<: *idle, deploy: {placement: {constraints: [node.labels.disk==tape]}}}
    status: 1
    problems:
      - {name: s_db, warning: "node2: is drained"}
      - {name: s_lost, error: 0 of 1 task can be placed}

  - name: with all nodes drained there are only warnings
    availability: {node1: drain, node2: drain, node3: drain}
    file: *lost
    problems:
      - {name: s_db, warning: while nodes are drained}
      - {name: s_lost, warning: 0 of 1 task can be placed}

  - name: a task may leave its local volume
    before: db-on-node2
    file:
      services:
        db: {environment: {A: "1"}}
    problems:
      - warning: may move from node2

  - name: a task will leave its local volume
    before: db-on-node2
    file:
      services:
        db: {environment: {A: "1"}, deploy: {placement: {constraints: [node.hostname!=node2]}}}
    problems:
      - warning: will move from node2

  - name: a task that is held to its node keeps its local volume
    before: db-on-node2
    file:
      services:
        db: {environment: {A: "1"}, deploy: {placement: {constraints: [node.hostname==node2]}}}
    changes:
      service db: {action: update, restarts: yes}
