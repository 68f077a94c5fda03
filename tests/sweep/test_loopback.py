import ipaddress
import re
import shutil
import subprocess
from pathlib import Path

from tests.sweep.namespace import ISOLATED, need_namespaces
from tests.sweep.project import TILESIM, need, rows


def test_a_local_sweep_contacts_and_listens_on_nothing_but_loopback(project):
    need_namespaces()
    need(shutil.which("strace"), "strace")
    strace = [
        "strace",
        "-f",
        "-qq",
        "--seccomp-bpf",
        "-s0",
        "-o",
        "calls",
        "-e",
        "connect,bind,sendto,sendmsg,sendmmsg",
    ]

    subprocess.run([*ISOLATED, *strace, TILESIM, "sweep", "scale.yaml", "--set", "cores=1,2"], check=True)

    calls = Path("calls").read_text()
    found = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls))
    assert rows("SELECT count(*) FROM runs WHERE status = 'ok'") == [(2,)]
    assert found
    assert [
        text for text in found if not ipaddress.ip_address(text.removeprefix("::ffff:")).is_loopback
    ] == []
    assert "htons(53)" not in calls
