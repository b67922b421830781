"""Encrypting with the real age and sops."""

import subprocess

from harness.needs import need_tool


def new_recipient(berth):
    """Makes a key where sops and berth look for one."""
    need_tool("age")
    key = berth.write(".config/sops/age/keys.txt",
                      subprocess.check_output(["age-keygen"], stderr=subprocess.DEVNULL))
    return subprocess.check_output(["age-keygen", "-y", key], text=True).strip()


def with_age(text, recipient, _, *flags):
    return subprocess.check_output(["age", "-r", recipient, *flags], input=text.encode())


def with_armoured_age(text, recipient, kind):
    return with_age(text, recipient, kind, "--armor")


def with_sops(text, recipient, kind):
    need_tool("sops")
    return subprocess.check_output(["sops", "--encrypt", "--age", recipient, "--input-type", kind,
                                    "--output-type", kind, "/dev/stdin"], input=text.encode())
