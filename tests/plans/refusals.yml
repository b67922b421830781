# A replacement that would fail is refused, so the old service stays.
cluster: mixed

states:
  web:
    - file:
        services:
          web: {image: "192.0.2.1:5000/box:multi", networks: [host], deploy: {replicas: 0}}
        networks: {host: {external: true}}
        volumes: {data: {driver: absent}}

x-parts:
  - &global {mode: global, replicas: null}

cases:
  - name: a template names no field
    live: true
    before: web
    file:
      services:
        web: {deploy: *global, hostname: "{{.Task.Slott}}"}
    status: 1
    problems:
      - {at: Slott, error: 'there is no field "Slott"; did you mean "Slot"?'}

  - name: a variable is read as a template, and its value is not shown
    before: web
    file:
      services:
        web: {deploy: *global, environment: {KEY: "{{hunter2}}"}}
    status: 1
    problems:
      - {at: "environment:", error: reads the variable KEY as a template}
    never_prints: [hunter2]

  - name: no node has the log driver
    live: true
    before: web
    file:
      services:
        web: {deploy: *global, logging: {driver: nothing}}
    status: 1
    problems:
      - {at: "web:", error: 'node1, node2, node3: has no log driver "nothing"'}

  - name: no node has the volume driver
    before: web
    file:
      services:
        web: {deploy: *global, volumes: ["data:/data"]}
    status: 1
    problems:
      - {at: "web:", error: 'node1, node2, node3: has no volume driver "absent"'}

  - name: force does not override what the engine would refuse
    live: true
    file:
      services:
        web: {image: "192.0.2.1:5000/box:multi", hostname: "{{"}
    options: [--force]
    status: 1
    problems:
      - error: the engine would refuse to create
