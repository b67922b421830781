# Stands for a database: it answers only those who know its password.
services:
  db:
    image: ${IMAGE:-busybox:1.36}
    command:
      - sh
      - -c
      - |
        mkdir -p /data && echo "the database of ${BERTH_ENV}" >/data/name
        echo "/:app:$$(cat /run/secrets/password)" >/httpd.conf
        exec httpd -f -p 80 -h /data -c /httpd.conf
    init: true
    networks: [data]
    secrets: [password]
    deploy:
      endpoint_mode: dnsrr

networks:
  data:

secrets:
  password:
    file: password.${BERTH_ENV}
