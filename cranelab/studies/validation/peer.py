"""cranebench's planar crane: a point mass on a rigid rope, from Lagrange's equations."""

import math

import numpy as np

from cranelab.core.errors import MachineError
from cranelab.core.installing import install_extra
from cranelab.core.units import GRAVITY_MPS2, Floats

# Its drives take forces. With this much inertia the load cannot disturb them, like ours.
_DRIVE_KG = 1e10


def version() -> str:
    """Raises `MachineError` if it is not installed."""
    try:
        import cranebench
    except ImportError:
        raise MachineError(
            f"the independent model, cranebench, is not installed; run {install_extra('bench')}"
        ) from None
    return str(cranebench.__version__)


def follow(
    trolley_mps: Floats,
    payout_mps: Floats,
    step_s: float,
    *,
    rope_m: float,
    mass_kg: float,
    damping_ratio: float,
    sway_rad: float = 0.0,
) -> tuple[Floats, Floats, Floats]:
    """Trolley position, rope length and sway angle, at the times of the speeds, from rest."""
    from cranebench.integrate import rk4
    from cranebench.plants.planar import PlanarCrane, PlanarParams

    params = PlanarParams(
        m_trolley=_DRIVE_KG,
        m_winch=_DRIVE_KG,
        m_payload=mass_kg,
        l0=rope_m,
        u_max=np.full(2, np.inf),  # its default of 80 kN cannot hold 12 t, and it does not say so
    )
    plant = PlanarCrane(params)
    states = [plant.initial_state()]
    states[0][2] = sway_rad
    forces_n = _DRIVE_KG * np.diff([trolley_mps, payout_mps]).T / step_s
    for force_n in forces_n - (0.0, mass_kg * GRAVITY_MPS2):
        length_m = states[-1][1]
        params.c_theta = 2 * damping_ratio * mass_kg * math.sqrt(GRAVITY_MPS2 * length_m**3)
        states.append(rk4(plant.dynamics, 0.0, states[-1], step_s, force_n, np.zeros(3)))
    position_m, length_m, angle_rad = np.array(states).T[:3]
    return position_m, length_m, angle_rad
