"""docker_config and docker_secret."""

import base64


def test_a_config_settles_in_one_apply(tofu, lab):
    tofu.configure('''
        resource "docker_config" "a" {
          name = "first"
          data = base64encode("one")
          labels {
            label = "tier"
            value = "web"
          }
        }''').apply()
    spec = lab.api("GET", "/configs/first")["Spec"]
    assert (base64.b64decode(spec["Data"]), spec["Labels"]["tier"]) == (b"one", "web")
    tofu.assert_settled()
    tofu.destroy()
    assert "first" not in [config["Spec"]["Name"] for config in lab.api("GET", "/configs")]
