nodes:
  a: {host: "ssh://root@a.example:22/run/d.sock", role: manager, advertise: "192.0.2.1:2377"}
  b: {host: tcp://b.example, tls: certs, listen: eth0, data_path: "2001:db8::1", names: [b.example]}
  c:
    host: unix:///run/${A}.sock
    labels: {disk: ssd}
    availability: drain
    ssh: {host_key: ssh-ed25519 AAAA, options: {ProxyJump: gate}}
swarm: {address_pools: [10.20.0.0/16], subnet_size: 26, certificate_expiry: 720h, autolock: true}
