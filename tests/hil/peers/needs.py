"""Independent programs that tests run against. CI sets CRANELAB_PEERS=required, so none skips."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

HERE = Path(__file__).parent
_DEBIAN = {"libmodbus": "gcc libmodbus-dev", "ffmpeg": "ffmpeg", "mbpoll": "mbpoll"}
_DEBIAN |= {"socat": "socat", "chromium": "chromium"}


def need(*programs):
    """Call it inside a test or a fixture."""
    for program in programs:
        if not _is_installed(program):
            remedy = f"apt-get install {_DEBIAN[program]}" if program in _DEBIAN else "make peers"
            reason = f"{program} is not installed; run `{remedy}`"
            if os.environ.get("CRANELAB_PEERS") == "required":
                pytest.fail(reason, pytrace=False)
            pytest.skip(reason)


@cache
def _is_installed(program):
    if program.endswith(".xsd"):
        return Path(sys.prefix, program).exists()
    if program == "node-opcua":
        return _is_installed("node") and (HERE / "node_modules" / program).is_dir()
    if program == "libmodbus":
        return _is_installed("gcc") and _has_header("modbus/modbus.h")
    folders = os.pathsep.join((os.environ.get("PATH", ""), str(Path(sys.executable).parent)))
    return shutil.which(program, path=folders) is not None


def _has_header(name):
    source = f"#include <{name}>\n".encode()
    return subprocess.run(["gcc", "-E", "-"], input=source, capture_output=True).returncode == 0
