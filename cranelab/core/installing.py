"""What cranelab needs, and the command that installs it. Only the standard library is used."""

import re
import shlex
import sys
from importlib import metadata
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_MODULES = {
    "mcap-protobuf-support": "mcap_protobuf",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "scikit-learn": "sklearn",
}


def requirements(extra: str = "") -> list[str]:
    """Those that an extra adds, or else those of every install."""
    found: dict[str, str] = {}
    for line in metadata.requires("cranelab") or ():
        wanted, _, when = line.partition(";")
        if "".join(re.findall(r'extra == "(\w+)"', when)) == extra:
            # Where a bound depends on the Python, the first is the stricter, and so suits any.
            found.setdefault(package_of(wanted), wanted.strip())
    return list(found.values())


def package_of(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def module_of(requirement: str) -> str:
    package = package_of(requirement)
    return _MODULES.get(package, package.replace("-", "_"))


def pip_install(*arguments: str) -> str:
    """Names this interpreter, because its venv need not be the active one."""
    return shlex.join([sys.executable, "-m", "pip", "install", *arguments])


def install_extra(extra: str) -> str:
    """Never `pip install cranelab[…]`: on PyPI that name is not ours, and the wheel may be gone."""
    if (_ROOT / "pyproject.toml").is_file() and _ROOT.name != "site-packages":
        return f"cd {shlex.quote(str(_ROOT))} && {pip_install('-e', f'.[{extra}]')}"
    return pip_install(*requirements(extra))
