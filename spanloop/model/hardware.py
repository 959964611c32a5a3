"""Choosing the device, the precision and the number of threads."""

import math
import os
from contextlib import suppress
from pathlib import Path

import torch


def best_device() -> torch.device:
    return (
        torch.device("cuda", torch.cuda.current_device())
        if torch.cuda.is_available()
        else torch.device("cpu")
    )


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bf16. Emulated, it is several times slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()


def has_int8(device: torch.device) -> bool:
    """Whether oneDNN has quick kernels for 8-bit integers here. On a GPU, bf16 is quick enough."""
    is_quick = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_quick and bool(torch.backends.mkldnn.is_available())  # type: ignore[no-untyped-call]


def describe(device: torch.device, in_bfloat16: bool) -> str:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    return f"{name}, {'bf16' if in_bfloat16 else 'fp32'}"


def limit_threads(spare_cores: int = 0) -> None:
    """Torch counts the machine's cores, but threads that share one only wait for each other.

    That is so beyond a container's share, and beside a server or a browser that needs a core too.
    """
    torch.set_num_threads(max(1, min(torch.get_num_threads(), usable_cores() - spare_cores)))


def keep_freed_memory() -> None:
    """Spare each layer's tensors their page faults, which can take a third of an encoder's time.

    glibc hands memory back to the system once twice the largest block that it has freed lies unused, and
    counts blocks of up to 32 MB for that. This one is never touched, so it costs nothing.
    """
    torch.empty(31 << 20, dtype=torch.uint8, device="cpu")


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # "No limit" is written as "max" in version 2 of cgroups, and as -1 in version 1.
        with suppress(OSError, ValueError):
            quota, period = (int(number) for file in files for number in (cgroup / file).read_text().split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores
