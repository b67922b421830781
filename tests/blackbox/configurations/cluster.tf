# Three machines whose addresses are not known until apply, as a swarm that runs a stack.
variable "hosts" {
  type = map(string)
}

resource "terraform_data" "machine" {
  for_each = var.hosts
  input    = each.value
}

provider "docker" {
  host = terraform_data.machine["1"].output
}

resource "docker_swarm" "main" {
  host      = terraform_data.machine["1"].output
  advertise = "192.0.2.11"
}

resource "docker_swarm_node" "node" {
  for_each  = toset(["2", "3"])
  swarm_id  = docker_swarm.main.id
  host      = terraform_data.machine[each.key].output
  advertise = "192.0.2.1${each.key}"
  role      = "manager"
  labels    = { number = each.key }
  manager {
    host = docker_swarm.main.host
  }
}

resource "docker_stack" "shop" {
  name       = "shop"
  files      = ["stack.yml"]
  depends_on = [docker_swarm_node.node]
}
