# What one edit of a file changes, and whether tasks restart.
cluster: single

x-parts:
  - &image 192.0.2.1:5000/box:multi
  - &idle {image: *image, command: sleep 9999, networks: [host], deploy: {update_config: {monitor: 100ms}}}
  - &on_a_manager {constraints: [node.role==manager]}

states:
  shop:
    - files: {site.conf: greeting=hello, token: marked-token}
      file:
        services:
          web: {image: *image, configs: [site], ports: ["8080:80"], deploy: {replicas: 0}}
          worker: {image: *image, secrets: [token], deploy: {replicas: 0}}
        configs: {site: {file: site.conf}}
        secrets: {token: {file: token}}
  named:
    - file:
        services:
          web: {image: *image, configs: [site], deploy: {replicas: 0}}
        configs: {site: {name: fixed-site, content: hello}}
  eight:
    - file:
        services:
          {label: *idle, policy: *idle, stays: *idle, spread: *idle, defaults: *idle, inner: *idle,
           limit: *idle, endpoint: *idle}
        networks: {host: {external: true}}

cases:
  - name: only some changes restart tasks
    before: eight
    file:
      services:
        label: {deploy: {labels: [a=b]}}
        policy: {deploy: {update_config: {parallelism: 3}}}
        stays: {deploy: {placement: *on_a_manager}}
        spread: {deploy: {placement: {preferences: [{spread: node.labels.z}]}}}
        defaults: {init: false, stop_grace_period: 10s, deploy: {labels: [a=b]}}
        inner: {labels: [a=b]}
        limit: {deploy: {resources: {limits: {memory: 64M}}}}
        endpoint: {deploy: {endpoint_mode: dnsrr, placement: *on_a_manager}}
    changes:
      service label: &stays {action: update, restarts: no, tasks: {start: 0, stop: 0, restart: 0}}
      service policy: *stays
      service stays: *stays
      service spread: *stays
      service defaults: *stays
      service inner: &restarts {action: update, restarts: yes, tasks: {start: 0, stop: 0, restart: 1}}
      service limit: *restarts
      service endpoint: *restarts

  - name: the usual name, written out, is no change
    before: shop
    file: &usual
      configs: {site: {name: s_site}}
    changes: {}

  - name: the usual name, written out, still takes new versions
    before: shop
    file: *usual
    files: {site.conf: greeting=goodbye}
    changes:
      config site: {action: create, notes: [new content as s_site.v2, used by s_web]}
      service web: {action: update, fields: [configs]}

  - name: a fixed name keeps its content
    before: named
    changes: {}

  - name: a fixed name cannot take new content
    live: true
    before: named
    file:
      configs: {site: {content: goodbye}}
    status: 1
    problems:
      - error: give it a new name

  - name: the labels of a config and of a secret change in place
    live: true
    before: shop
    file:
      configs: {site: {labels: {a: b}}}
      secrets: {token: {labels: {a: b}}}
    changes:
      config site: {action: update, restarts: no}
      secret token: {action: update, restarts: no}

  - name: a service of an inactive profile is not pruned, and its secret is not read
    before: shop
    file:
      services:
        worker: {profiles: [batch]}
    files: {token: null}
    options: [--prune]
    changes: {}

  - name: a port that a service outside the file keeps is refused
    live: true
    before: shop
    file: &renamed
      services:
        web: null
        next: {image: *image, configs: [site], ports: ["8080:80"], deploy: {replicas: 0}}
    status: 1
    problems:
      - {name: s_next, error: is also published by s_web}
      - {name: s_web, warning: is not in the file}
    prints: [--prune removes that service first]

  - name: prune frees that port
    live: true
    before: shop
    file: *renamed
    options: [--prune]
    changes:
      service web: {action: remove}
      service next: {action: create}
