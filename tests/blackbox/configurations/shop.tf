# What kreuzwerker/docker 3.x and 4.x both take, with the cases in which its state says more, or
# other things, than the configuration does.

locals {
  image = "192.0.2.1:5000/box:multi"
}

resource "docker_network" "front" {
  name   = "front"
  driver = "overlay"
}

resource "docker_network" "back" {
  name       = "back"
  driver     = "overlay"
  attachable = true
  options    = { "com.docker.network.driver.mtu" = "1400" }
  ipam_config {
    subnet = "10.91.0.0/24"
  }
  labels {
    label = "tier"
    value = "data"
  }
}

resource "docker_config" "site" {
  name = "site"
  data = base64encode("listen 80")
}

resource "docker_secret" "password" {
  name = "password"
  data = base64encode("not a real one")
  labels {
    label = "tier"
    value = "data"
  }
}

resource "docker_service" "least" {
  name = "least"
  task_spec {
    container_spec {
      image = "192.0.2.1:5000/box"
    }
  }
}

resource "docker_service" "everywhere" {
  name = "everywhere"
  mode {
    global = true
  }
  task_spec {
    container_spec {
      image = local.image
    }
    restart_policy {
      condition = "on-failure"
    }
    placement {
      constraints = ["node.role == manager"]
      platforms {
        os           = "linux"
        architecture = "amd64"
      }
    }
  }
}

resource "docker_service" "web" {
  name = "web"
  labels {
    label = "tier"
    value = "web"
  }
  mode {
    replicated {
      replicas = 2
    }
  }
  task_spec {
    container_spec {
      image             = local.image
      env               = { MODE = "a=b", EMPTY = "" }
      stop_grace_period = "1000ms"
      configs {
        config_id   = docker_config.site.id
        config_name = docker_config.site.name
        file_name   = "/site.conf"
      }
      secrets {
        secret_id   = docker_secret.password.id
        secret_name = docker_secret.password.name
        file_name   = "password"
        file_mode   = 256
      }
      mounts {
        type   = "volume"
        source = "pv-data"
        target = "/data"
        volume_options {
          no_copy = true
        }
      }
      hosts {
        host = "db"
        ip   = "10.0.0.9"
      }
      healthcheck {
        test     = ["CMD", "true"]
        interval = "1s"
      }
    }
    networks_advanced {
      name    = docker_network.front.name
      aliases = ["www"]
    }
    networks_advanced {
      name = docker_network.back.id
    }
    resources {
      limits {
        memory_bytes = 67108864
      }
    }
    placement {
      prefs = ["node.labels.zone", "node.labels.rack"]
    }
  }
  endpoint_spec {
    ports {
      target_port = 80
    }
    ports {
      target_port    = 81
      published_port = 8181
    }
  }
  update_config {
    max_failure_ratio = "0.25"
  }
}
