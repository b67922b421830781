"""An authority, a client and the lab's first two engines, made by openssl and not by berth."""

import subprocess


def make_certificates(directory, server="192.0.2.11"):
    def openssl(name, *arguments):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", *arguments],
                       cwd=directory, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca-key.pem", "-addext", "basicConstraints=CA:FALSE"]
    directory.mkdir()
    openssl("ca", "-keyout", "ca-key.pem", "-out", "ca.pem")
    openssl("client", *signed, "-keyout", "key.pem", "-out", "cert.pem")
    openssl("server", *signed, "-keyout", "server-key.pem", "-out", "server.pem",
            "-addext", f"subjectAltName=IP:{server},IP:192.0.2.12")


def tls_flags(directory):
    """For a Lab's `dockerd_flags`."""
    return (f"--tlsverify --tlscacert {directory}/ca.pem --tlscert {directory}/server.pem "
            f"--tlskey {directory}/server-key.pem")
