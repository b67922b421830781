# Reads from the database at its start, and serves a page through the proxy.
services:
  shop:
    image: ${IMAGE:-busybox:1.36}
    command:
      - sh
      - -c
      - |
        until name=$$(timeout 3 wget -qO- "http://app:$$(cat /run/secrets/db_password)@db/name"); do sleep 1; done
        mkdir -p /www && echo "The shop, on $$name" >/www/index.html
        exec httpd -f -p 80 -h /www
    init: true
    networks: [proxy_edge, db_data]
    secrets: [db_password]
    healthcheck:
      test: wget -qO /dev/null http://127.0.0.1/
      interval: 2s
      start_period: 30s
    deploy:
      endpoint_mode: dnsrr

# In staging, these names stand for proxy-staging_edge and so on.
networks:
  proxy_edge: {external: true}
  db_data: {external: true}

secrets:
  db_password: {external: true}
