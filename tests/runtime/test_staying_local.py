import contextlib
import ipaddress
import re
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import COMMAND, Started, wait_for, without_network


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_default_run_binds_and_connects_to_loopback_only():
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    trace = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", "trace"]
    subprocess.run([*without_network(), *trace, *COMMAND, "run"], check=True, capture_output=True)
    pattern = r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    addresses = set(re.findall(pattern, Path("trace").read_text()))
    assert addresses and all(map(is_loopback, addresses)), addresses


def test_a_default_run_listens_on_loopback_and_leaves_nothing_behind(tmp_path):
    home, addresses = tmp_path / "home", set()
    home.mkdir()
    with Started("run", env={"HOME": str(home)}) as command:
        while command.process.poll() is None:
            for process in command.family():
                with contextlib.suppress(psutil.Error):
                    for link in process.net_connections():
                        addresses |= {end.ip for end in (link.laddr, link.raddr) if end}
        wait_for(lambda: not command.family(), seconds=5)
    assert command.process.returncode == 0
    assert addresses and all(map(is_loopback, addresses)), addresses
    assert not list(home.glob("*ray*")) and not (home / ".ray").exists()
    assert not re.search("INFO|WARN|Warning|raylet", command.output), command.output
