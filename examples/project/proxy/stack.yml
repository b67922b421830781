# Passes /shop/ and /blog/ on to the applications, which join its network.
services:
  proxy:
    image: ${IMAGE:-busybox:1.36}
    command: httpd -f -p 80 -h /www
    init: true
    networks: [edge]
    configs:
      - {source: route, target: /www/cgi-bin/index.cgi, mode: 0555}
    ports:
      - {target: 80, published: "${PORT}", mode: host}
    deploy:
      mode: global
      endpoint_mode: dnsrr
      placement:
        constraints: [node.role == manager]

networks:
  edge:

configs:
  route:
    file: route.sh
