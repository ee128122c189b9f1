"""Has FFmpeg check each server's certificate against the authorities that this machine trusts."""

import errno
import socket
import ssl
from urllib.parse import urlsplit

import certifi

PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}


def tls_options() -> dict[str, str]:
    """PyAV's Linux wheels look for the authorities only where Red Hat keeps them. Python's path obeys SSL_CERT_FILE."""
    return {"tls_verify": "1", "ca_file": ssl.get_default_verify_paths().cafile or certifi.where()}


def tls_context() -> ssl.SSLContext:
    """It trusts what FFmpeg does."""
    context = ssl.create_default_context(cafile=tls_options()["ca_file"])
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def tls_fault(error: Exception, url: str, timeout_s: float) -> str | None:
    """FFmpeg calls any failed handshake "Input/output error". This shakes hands again to learn the cause."""
    scheme = url.partition(":")[0].casefold()
    if getattr(error, "errno", None) != errno.EIO or scheme not in PORTS:
        return None
    try:
        context, parts = tls_context(), urlsplit(url)
        with socket.create_connection((parts.hostname, parts.port or PORTS[scheme]), timeout_s) as plain:
            context.wrap_socket(plain, server_hostname=parts.hostname).close()
    except ssl.SSLCertVerificationError as fault:
        return f"its certificate is not trusted ({fault.verify_message}); name your own in SSL_CERT_FILE"
    except ssl.SSLError as fault:
        return f"no TLS connection can be made ({fault.reason})"
    except (OSError, ValueError) as fault:
        return getattr(fault, "strerror", None)
    return None
