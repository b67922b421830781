# The configuration that provider-cluster-1.tfstate was applied from.
resource "docker_swarm" "main" {
  host          = "tcp://192.0.2.11:2375"
  advertise     = "192.0.2.11"
  address_pools = ["10.20.0.0/16"]
  autolock      = true
  labels        = { zone = "a" }
}

resource "docker_swarm_node" "pi" {
  swarm_id     = docker_swarm.main.id
  host         = "tcp://192.0.2.12:2375"
  data_path    = "eth0"
  availability = "pause"
  manager {
    host = docker_swarm.main.host
  }
}

resource "docker_stack" "shop" {
  name       = "shop"
  files      = ["stack.yml"]
  variables  = { MODE = "plain" }
  depends_on = [docker_swarm_node.pi]
}

resource "docker_volume" "data" {
  name        = "data"
  driver_opts = { type = "tmpfs", device = "tmpfs" }
  labels {
    label = "tier"
    value = "db"
  }
}

resource "docker_image" "box" {
  name          = "192.0.2.1:5000/box:multi"
  keep_locally  = true
  pull_triggers = ["1"]
  timeouts {
    create = "1m"
  }
}

resource "template_dir" "site" {
  source_dir      = "src"
  destination_dir = "out"
  vars            = { port = "80" }
}
