import ipaddress
import re
import shutil
from pathlib import Path

import pytest
from helpers import COMMAND, Started, wait_for, without_network


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_default_run_uses_loopback_only_and_leaves_nothing_behind(tmp_path):
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    # With -D this waits for the command alone, and not for what it may leave behind.
    trace = ["strace", "-D", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", "trace"]
    (home := tmp_path / "home").mkdir()
    program = [*without_network(), *trace, *COMMAND]
    with Started("run", program=program, env={"HOME": str(home)}) as command:
        assert command.process.wait() == 0, command.output
        wait_for(lambda: not command.family(), seconds=5)
    pattern = r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"'
    addresses = set(re.findall(pattern, Path("trace").read_text()))
    assert addresses and all(map(is_loopback, addresses)), addresses
    assert not list(home.glob("*ray*")) and not (home / ".ray").exists()
    assert not re.search("INFO|WARN|Warning|raylet", command.output), command.output
