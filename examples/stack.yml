# A web server, its page as a config, and a job that checks the server from inside the swarm.
name: hello

services:
  web:
    image: ${IMAGE:-busybox:1.36}
    command: httpd -f -p 80 -h /www
    init: true
    configs:
      - source: page
        target: /www/index.html
    ports:
      - {target: 80, published: 8080, mode: host}
    healthcheck:
      test: wget -qO /dev/null http://127.0.0.1/
      interval: 1s
    deploy:
      mode: global
      endpoint_mode: dnsrr
      update_config:
        failure_action: rollback

  check:
    image: ${IMAGE:-busybox:1.36}
    command: sh -c "until wget -qO- http://web/; do sleep 1; done"
    deploy:
      mode: replicated-job

configs:
  page:
    file: index.html
