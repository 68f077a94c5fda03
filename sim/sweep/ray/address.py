"""The environment in which Ray contacts only what it is told to, and the check of that address."""

import ipaddress
import os
import socket
from urllib.parse import urlsplit

from tilesim.errors import ClusterError

QUIET_SWITCHES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With reports off, Ray still sends one that says so. This is no URL, so it fails before any socket opens.
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    # Under `uv run`, Ray would upload the working directory and build a second environment.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Despite its name, this keeps Ray on loopback on Linux too.
LOOPBACK_SWITCH = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_CONNECT_TIMEOUT_S = 5
_HTTP2_SETTINGS = b"\x04"  # the type, in its fourth byte, of the frame that each side sends first
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes(3) + _HTTP2_SETTINGS + bytes(5)


def cluster_switches(address: str) -> dict[str, str]:
    """The environment for talking to a cluster. Raises at once if nothing listens at the address."""
    switches = QUIET_SWITCHES | {"RAY_AUTH_MODE": os.environ.get("RAY_AUTH_MODE", "token")}
    if address == "auto":
        return switches
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        host = port = None
    if not host or not port:
        raise ClusterError(f"'{address}' is not a Ray address; give HOST:PORT, or `auto` on a cluster's node")
    try:
        with socket.create_connection((host, port), _CONNECT_TIMEOUT_S) as connection:
            is_loopback = ipaddress.ip_address(connection.getpeername()[0]).is_loopback
            # Given a port of any other server, Ray would go on trying for minutes.
            if not parts.scheme and not _speaks_grpc(connection):
                raise ClusterError(
                    f"what answers at {address} is not Ray's head, whose port is usually 6379. "
                    "For its dashboard, give the whole URL, with --detach"
                )
    except OSError as error:
        raise ClusterError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    return switches | LOOPBACK_SWITCH if is_loopback else switches


def _speaks_grpc(connection: socket.socket) -> bool:
    if os.environ.get("RAY_USE_TLS", "").lower() in ("1", "true"):
        return True  # nothing can be asked in the clear
    connection.sendall(_HTTP2_GREETING)
    with connection.makefile("rb") as answer:
        return answer.read(4)[3:] == _HTTP2_SETTINGS
