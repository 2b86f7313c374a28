"""What this computer has and lacks. It is outside `runtime`, whose import needs every package."""

from cranelab.doctor.examining import Finding, examine

__all__ = ["Finding", "examine"]
