"""A throwaway certificate authority, for HTTPS on loopback."""

import ssl
import subprocess

from .ports import HOST
from .scratch import new_folder


class Authority:
    def __init__(self):
        self.folder = new_folder("certificates")
        self.certificate, self._key = self._create("authority", "-addext", "keyUsage=critical,keyCertSign")

    def issue(self, name, valid_for=f"IP:{HOST}"):
        """Returns the paths of a new certificate and of its key."""
        return self._create(
            name,
            *("-CA", self.certificate, "-CAkey", self._key),
            *("-addext", f"subjectAltName={valid_for}", "-addext", "basicConstraints=CA:FALSE"),
        )

    def server_context(self, require_client_certificate=False, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue("server", **options))
        if require_client_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.certificate)
        return context

    def _create(self, name, *options):
        certificate, key = str(self.folder / f"{name}.pem"), str(self.folder / f"{name}.key")
        command = [
            *("openssl", "req", "-x509", "-days", "2", "-subj", f"/CN={name}", "-nodes"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
            *("-out", certificate, "-keyout", key, *options),
        ]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key
