"""What a process has used, as Linux tells it."""

import os
from pathlib import Path


def cpu_s(pid: int) -> float:
    """Of all its threads, in user and in kernel mode."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def children_cpu_s(pid: int) -> float:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return sum(cpu_s(int(child)) for listed in lists for child in listed.read_text().split())


def memory_mb(pid: int, kind: str = "VmRSS") -> int:
    """Millions of bytes, resident now or with `VmHWM` at the most."""
    kib = int(Path(f"/proc/{pid}/status").read_text().partition(f"{kind}:")[2].split()[0])
    return kib * 1024 // 10**6
