"""A real SMTP server, aiosmtpd's, that keeps what it is sent."""

import email
import email.policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .ports import HOST, free_port
from .waiting import wait_for


class MailServer:
    """`security` is None, "starttls" or "smtps". It demands `login`, a user and password, if given."""

    def __init__(self, security=None, tls=None, login=None):
        self.port = free_port()
        self.mails = []
        self.recipients = []  # of each mail
        self._security = security
        self._options = {
            "starttls": {"tls_context": tls, "require_starttls": True},
            "smtps": {"ssl_context": tls},
        }
        self._login = login
        self._controller = None

    def settings(self, **options):
        """A route's `notify.email`."""
        url = f"{'smtps' if self._security == 'smtps' else 'smtp'}://{HOST}:{self.port}"
        return {"smtp": url, "from": "siding@example.com", "to": ["clerk@example.com"], **options}

    def start(self):
        options = dict(self._options.get(self._security, {}))
        if self._login:
            options.update(authenticator=self._authenticate, auth_required=True)
        self._controller = Controller(
            self, HOST, self.port, server_hostname="mail", ready_timeout=45, **options
        )
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    def wait_for_count(self, count):
        wait_for(lambda: len(self.mails) >= count, f"{count} mails")
        return list(self.mails)

    def _authenticate(self, _server, _session, _envelope, _mechanism, given):
        return AuthResult(
            success=(given.login.decode(), given.password.decode()) == self._login, handled=False
        )

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("gone@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.recipients.append(envelope.rcpt_tos)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"
