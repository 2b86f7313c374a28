"""The autopilot's parameters, as one frozen value that is stored with each result.

Each comment says what a field is, and then where its value comes from: "Derived" from geometry or
from another figure, "Chosen" as a probability or a margin, or "Tuned" in simulation. A `share` is
a fraction. Physics and ISO sizes are constants in `cranelab.core`.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

from cranelab.core.units import Vec3


def one_sided_sigmas(probability: float) -> float:
    """The number of sigmas that a normal variable exceeds with this probability."""
    return -NormalDist().inv_cdf(probability)


@dataclass(frozen=True, slots=True, kw_only=True)
class KalmanParams:
    """The Kalman filter's prior, noise and innovation gate."""

    # That the innovation gate rejects a true measurement. Chosen; it is 5 sigmas.
    false_reject_probability: float = 3.73e-6
    # The widest gate, however unsure the filter is. Derived: under half-way to the next hole.
    max_innovation_m: float = 0.15
    # Added to each measurement's noise, for tilt, height and timing. Tuned.
    model_sigma_m: float = 0.0007
    # The prior's sigmas. Chosen wide: one pair of frames says nothing of speed or equilibrium.
    prior_error_m: float = 0.1
    prior_rate_mps: float = 0.6
    prior_offset_m: float = 1.0
    prior_skew_rad: float = 0.01  # of the skew error, and of its equilibrium offset
    prior_skew_rate_radps: float = 0.01
    prior_diagonal_m: float = 0.02
    # The diagonal error's random walk, since the cameras' biases change with height. Tuned.
    diagonal_walk_m_per_root_s: float = 0.0005
    # How far the ropes' tension is believed to differ from the weight. Chosen: ramps make 3%.
    max_tension_change_share: float = 0.1

    @property
    def gate_chi_squared(self) -> float:
        """The χ² quantile, which for two degrees of freedom is −2 ln p."""
        return -2 * math.log(self.false_reject_probability)


@dataclass(frozen=True, slots=True, kw_only=True)
class AssociationParams:
    """Data association: which pair of holes is the target's."""

    # On the diagonal's length. Derived: the box's own is 19 mm, and a neighbour adds 120 mm.
    diagonal_tolerance_m: float = 0.045
    # Of the target from its slot. Derived: short of half-way to the next row, which looks the same.
    max_offset_m: float = 1.3
    # Of the target from the row's heading. Chosen.
    max_skew_rad: float = math.radians(11)
    # Of a 45ft box's inner hole from where the outer hole puts it. Tuned.
    twin_tolerance_m: float = 0.05
    # Between the capture times of the two frames that start a track. Tuned.
    max_pair_gap_s: float = 0.15
    # From each camera. Tuned: enough to tell a long diagonal from a moving spreader.
    confirm_frames: int = 4
    # That the test against `max_offset_m` is decided wrongly. Chosen; it is 3 sigmas.
    wrong_row_probability: float = 0.00135

    @property
    def confirm_sigmas(self) -> float:
        return one_sided_sigmas(self.wrong_row_probability)


@dataclass(frozen=True, slots=True, kw_only=True)
class TrackingParams:
    """Keeping a track, and what its forecast adds under a load."""

    # Without a hole from one camera. Derived: by then a neighbour's could swing into the gate.
    drop_after_s: float = 2.0
    # Of a calibrated camera's aim, which counts when it stays a load's height up. Tuned.
    aim_sigma_rad: float = 0.0012
    # The low-pass that takes a load's lean from its tilt. Chosen: well over one rock.
    lean_time_constant_s: float = 2.0
    # Of the tilt, that are kept. Derived: they reach back past the oldest frame that is used.
    tilt_readings: int = 64


@dataclass(frozen=True, slots=True, kw_only=True)
class LandmarkParams:
    """The map of the holes around a target that the load hides."""

    # Within which a hole is a known landmark. Derived: a quarter of the way to the nearest other.
    match_m: float = 0.15
    # Without a fix, before the map is dropped. Derived: a neighbour could swing into the gate.
    drop_after_s: float = 0.6
    # Before a landmark is believed. Tuned.
    min_sightings: int = 4
    # Beyond which a matched hole is an outlier. Tuned.
    outlier_m: float = 0.03
    # Chosen, to bound the time of a step.
    max_landmarks: int = 40
    # From scale and heading, for each metre between a landmark and the twistlock. Tuned.
    sigma_m_per_m: float = 0.004
    # Of the map itself. Tuned.
    map_sigma_m: float = 0.002
    # Of each frame's measured velocity, that the smoothed one takes. Tuned.
    velocity_gain_share: float = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class GustParams:
    """The adaptive process noise: the equilibrium offset's random walk in x, y and skew."""

    # Before any is measured, in m, m and rad. Tuned.
    prior_walk_per_root_s: Vec3 = (0.012, 0.008, 0.001)
    # What that prior counts for. Tuned.
    prior_samples: int = 2
    # The least that is believed, in the same units. Tuned in calm air.
    min_walk_per_root_s: Vec3 = (0.002, 0.002, 0.0002)
    # Between samples of the offset. Chosen.
    sample_s: float = 1.0
    # That the process noise averages. Tuned.
    recent_samples: int = 8
    # That the gust level averages. Chosen: so many that a lull does not pass for a calm.
    lasting_samples: int = 120
    # After a track starts, while the offset moves because it is converging. Tuned.
    settle_s: float = 3.0


@dataclass(frozen=True, slots=True, kw_only=True)
class WindParams:
    """What is made of the anemometer's reading."""

    # The deflection above which no track starts. Derived: with more, the next row could pass
    # for a target that is 1 m from its slot.
    max_deflection_m: float = 0.4
    # The low-pass that defines a gust. Chosen: meteorology's 3 s gust.
    gust_s: float = 3.0
    # The decay of the remembered peak gust. Tuned.
    peak_memory_s: float = 30.0
    # Before a change of wind shows in the cameras. Tuned.
    response_s: float = 0.4
    # Of a side-on change not yet seen, taken as a sigma: it may be oblique or brief. Tuned.
    unseen_share: float = 0.4
    # The next gust's speed over the recent peak. Chosen.
    next_gust_ratio: float = 1.1
    # Of a box's side, that the lift brings out of its shelter. Tuned.
    risen_share: float = 0.08
    # Of the deflection, that is unsteady in a shelter. Tuned.
    unsteady_share: float = 0.15


@dataclass(frozen=True, slots=True, kw_only=True)
class ExtrinsicsParams:
    """The extrinsics monitor's two tests: a jump in the picture, and a drift of the diagonal."""

    # That a turned camera may cause where it last sees the holes. Chosen, of a pick's 25 mm.
    max_bias_m: float = 0.014
    # The feet's height there, in a pick. Derived from the default lens.
    last_seen_m: float = 0.3
    # The least jump, since less may be a poor fit or, under a load, a change of landmark. Tuned.
    min_jump_m: float = 0.02
    min_laden_jump_m: float = 0.045
    # Derived: more may be a neighbour's hole.
    max_jump_m: float = 0.4
    # Since the last match. Tuned: in this time no gust moves a spreader so far unforeseen.
    jump_within_s: float = 0.3
    # That must show the jump, each to within this share of it. Tuned.
    jump_frames: int = 3
    jump_match_share: float = 0.4
    # Below which the hole leaves the frame, and other marks pass for it. Tuned.
    min_jump_height_m: float = 0.5
    # Between samples of the diagonal. Chosen.
    sample_s: float = 0.25
    # In each mean. Derived: about one period of the skew.
    mean_samples: int = 16
    # The means that are kept. Chosen: a minute's.
    memory_samples: int = 240
    # Of the change in range that the means show, since they trail the descent. Tuned.
    trend_share: float = 0.75
    # That noise alone passes its part of the allowance, were the samples independent. Tuned.
    false_alarm_probability: float = 0.00315
    # Of the wind's peak deflection and of its change, that may show as a turn, since the force
    # is off centre. Tuned.
    veer_share: float = 0.35
    twist_share: float = 1.5

    @property
    def scatter_sigmas(self) -> float:
        """A circular normal error exceeds k times its rms with probability exp(−k²)."""
        return math.sqrt(-math.log(self.false_alarm_probability) / self.mean_samples)


@dataclass(frozen=True, slots=True, kw_only=True)
class HoistParams:
    """The hoist's trajectory, and the feedback that holds it to that."""

    # Of each drive limit, that the trajectory uses. Chosen: the remainder is for the feedback.
    plan_share: float = 0.9
    # Of that remainder of the acceleration, that the feedback uses. Chosen.
    correction_share: float = 0.9
    # The feedback's gain on the height error, and its limit. Tuned.
    correction_per_s: float = 1.0
    max_correction_mps: float = 0.03
    # Below which a drive counts as stopped. Chosen.
    standstill_mps: float = 0.01


@dataclass(frozen=True, slots=True, kw_only=True)
class ShapingParams:
    """The share of each drive limit that a shaped move uses.

    Tuned, so that a drive's own ramp does not distort the move.
    """

    speed_share: float = 0.99
    accel_share: float = 0.9
    jerk_share: float = 0.3


@dataclass(frozen=True, slots=True, kw_only=True)
class GainScheduleParams:
    """The anti-sway controller's gain sets, from the softest to the stiffest."""

    # Chosen.
    gain_sets: int = 28
    # Of the sets, that only damp the swing at its own frequency. The others also stiffen. Tuned.
    damping_share: float = 0.6
    # The softest set's complex pair and real pole. Tuned.
    min_damping_ratio: float = 0.04
    min_real_pole_per_s: float = 0.02
    # The real pole over the pair's frequency, in the sets that stiffen. Tuned.
    real_pole_ratio: float = 0.85
    # Over which each set's demand on the drive is predicted. Chosen: past the response's peaks.
    horizon_periods: float = 0.75
    horizon_samples: int = 16
    # For which a step in the speed setpoint may saturate the acceleration. Tuned.
    max_saturation_s: float = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class AntiswayParams:
    """How the anti-sway controller uses its gain schedule. Its tuning is in the scenario."""

    # The errors between which the stiffness rises to full. Stiffness rejects disturbances, but in
    # calm air it would only pass the cameras' noise to the drives. Tuned.
    soft_within_m: float = 0.003
    stiff_beyond_m: float = 0.006
    # The least stiffness, and the time to fall from full to none. Tuned.
    min_stiffness_share: float = 0.4
    relax_s: float = 1.0
    # Anti-windup: the error beyond which the integral is cleared. Tuned.
    integrate_within_m: float = 0.01
    # The change in natural frequency at which the schedule is computed again. Chosen.
    reschedule_share: float = 0.03
    schedule: GainScheduleParams = GainScheduleParams()


@dataclass(frozen=True, slots=True, kw_only=True)
class SightParams:
    """How old what the spreader's cameras report may be."""

    # Without a frame, or without the target's hole, from one camera. Chosen: several frames.
    stale_after_s: float = 0.5
    # Beyond which a frame is ignored. Chosen.
    max_frame_age_s: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class AcquireParams:
    """The search for the target. Heights are above the safe height."""

    # Before it moves, in case the target is already in view. Chosen.
    first_look_s: float = 2.0
    # In turn: high for a wide view, then low for fog. Tuned.
    heights_m: tuple[float, ...] = (2.0, 0.3)
    # At each. Chosen: about one swing.
    dwell_s: float = 8.0
    # Along a carried load, from the slot. Derived: at each, one end of the target shows.
    lookouts_m: tuple[float, ...] = (0.8, -0.8, 1.3, -1.3, 0.0)
    # The height of those look-outs, and the band in which it sets off for one. Tuned.
    lookout_height_m: float = 0.1
    lookout_band_m: tuple[float, float] = (-0.05, 1.1)


@dataclass(frozen=True, slots=True, kw_only=True)
class ApproachParams:
    """From the first sight of the target down to the decision height."""

    # The height that is kept, and more for each metre of swing, to keep the holes in view. Tuned.
    funnel_foot_m: float = 0.6
    funnel_slope: float = 2.5
    # The swing under which it descends, and that over which it climbs again. Tuned.
    open_swing_m: tuple[float, float] = (0.1, 0.25)
    # The same between higher stacks. Derived: half of the narrowest gap, for the second.
    hemmed_swing_m: tuple[float, float] = (0.06, 0.15)
    # Added to the tolerance that the forecast's sigmas must fit before a descent, and more for
    # each metre of height above the first, since far views are noisier. Tuned.
    sigma_margin_m: float = 0.005
    sigma_margin_per_m: float = 0.01
    # Where it waits for a calm moment, the holes still in view. Derived from the default lens.
    hover_height_m: float = 0.34
    # There, before it climbs to try again; and aloft, before the wait counts as a hold. Chosen.
    hover_timeout_s: float = 30.0
    align_timeout_s: float = 20.0
    # From an abort until the holes must be in sight again. Derived from the hoist's ramps.
    reacquire_s: float = 4.0
    # Within which a height has been reached. Chosen.
    arrived_m: float = 0.03
    # Kept clear of the end of the skew drive's travel, and how far beyond it may land. Chosen.
    skew_end_rad: float = math.radians(0.1)
    max_skew_excess_rad: float = 0.002
    # From capture to report. Derived: `max_unseen_s`, less the descent from the last sight.
    max_latency_s: float = 0.65
    # How far gusts may move the equilibrium in a second, for a box that is lifted in the open.
    # Tuned: with more, an empty one can swing across a 0.4 m gap.
    max_gusts_m: float = 0.021
    # A record of n samples may be a lull, so its limit is lower by this over n. Tuned.
    lull_samples: float = 3.4
    # It may descend while the first samples come in, as if it had this many. Tuned.
    grace_samples: int = 16


@dataclass(frozen=True, slots=True, kw_only=True)
class LandingParams:
    """The final descent, and the work of the twistlocks."""

    # The final descent starts between these. Derived: from lower down, the hoist would still be
    # gathering speed at its braking height.
    decision_height_m: float = 0.42
    min_decision_height_m: float = 0.31
    # Chosen.
    touchdown_mps: float = 0.2
    # The longest forecast, since the cameras correct until this last stretch. Tuned.
    forecast_s: float = 0.8
    # The error predicted at contact, for the final descent to start. Tuned.
    max_expected_m: float = 0.014
    # Added to it, to start and at the braking height, before it is held to the tolerance. Tuned.
    start_sigmas: float = 1.2
    abort_sigmas: float = 2.2
    # The last of the height from which it can stop, in which `abort_sigmas` applies. Tuned.
    deciding_m: float = 0.02
    # That a stop must leave under the twistlocks' points. Chosen, to cover the height's errors.
    stop_clearance_m: float = 0.025
    # How much higher it may be than the hoist says. Chosen.
    height_margin_m: float = 0.012
    # Without a report of a hole, before it counts as lost. Chosen: a few frames.
    lost_after_s: float = 0.25
    # From the last sight of the holes until the points reach them. Chosen.
    max_unseen_s: float = 1.0
    # Where it gives up, if the target is lower than the plan says. Chosen.
    lowest_m: float = -0.15
    # How far into the holes the castings steer the points, and the gap at which a load touches.
    guided_depth_m: float = 0.03
    touching_gap_m: float = 0.015
    # Of the planned height and of the target, for a load to be unlocked. Chosen.
    stands_within_m: float = 0.1
    stands_off_by_m: float = 0.04
    # With slack ropes, before a seating is judged; and seated, before the locks turn. Chosen.
    settle_s: float = 0.4
    # Chosen.
    max_bad_seatings: int = 3
    lock_timeout_s: float = 6.0
    # Chosen slow, because slack rope comes taut at this speed.
    lift_mps: float = 0.15


@dataclass(frozen=True, slots=True, kw_only=True)
class TravelParams:
    """A move over the stacks. Heights are of the load, above the highest stack near its way."""

    # At which it sets off, to which it climbs, and to which it comes down from half way. Chosen.
    start_height_m: float = 0.6
    cruise_height_m: float = 2.0
    arrival_height_m: float = 1.1
    # To each side of the way, in which a stack counts. Chosen: over the safety filter's margins.
    corridor_m: float = 3.5
    # Of its aim, to have arrived. Derived: the target's holes are then in view.
    arrived_m: float = 0.3


@dataclass(frozen=True, slots=True, kw_only=True)
class SteeringParams:
    """When a controller, which may be a user's, counts as failed."""

    # Further from the target than at its best. Derived: damping a swing takes about half this.
    runaway_m: float = 1.0
    # Of swing that its own commands have added, and not taken out again. Chosen.
    pumped_m: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class SafetyParams:
    """The safety filter's margins. All are chosen."""

    # Of the bare spreader's weight: under this, the ropes carry nothing.
    slack_share: float = 0.5
    # For which they must have been slack, for the load to count as resting: ropes also bounce.
    min_slack_s: float = 0.3
    # That may be paid out once they are slack. It is more than a landing takes to settle.
    max_slack_m: float = 0.2
    # Under the load, when the cameras or an operator see it, and when it moves by the plan alone.
    seen_clearance_m: float = 0.1
    unseen_clearance_m: float = 0.5
    # How far a stack may stand from the plan, before and after the cameras have found the block.
    # The first is 1 m of shift, and 5° of turn at a box's end.
    unlocated_m: float = 1.5
    located_m: float = 0.15
    # The least swing that is allowed for, beside a stack.
    sway_m: float = 0.5
    # The swing within which the load may go down past the stacks around its target.
    max_corridor_m: float = 0.3
    # The error predicted at contact, for it to go down onto the target: twice the tolerance.
    max_contact_error_m: float = 0.05
    # Below the target's planned top, to which it may then be lowered.
    overtravel_m: float = 0.6
    # The least height at which a camera's failure stops a hovering spreader where it is.
    lowest_stop_m: float = 0.3
    # That an operator may ask of trolley, gantry and hoist.
    jog_mps: float = 0.25
    # A person's course is followed this far ahead, since a stop must not come during a landing.
    landing_lookahead_s: float = 2.5
    # Unseen, before a person has vanished.
    vanished_after_s: float = 2.0
    # A drive that is asked for this much, and shows a quarter of it for this long, has stalled.
    stall_mps: float = 0.02
    stall_s: float = 1.5


@dataclass(frozen=True, slots=True, kw_only=True)
class AllocationParams:
    """How a main axis takes back the stroke of an auxiliary one, such as the side shift."""

    # The time constant. Chosen: ten times the trolley's own response, and a third of a swing.
    centring_s: float = 2.0
    # How far that may run ahead of the auxiliary axis. Derived: enough to show a stall.
    creep_mps: float = 0.025


@dataclass(frozen=True, slots=True, kw_only=True)
class PeopleParams:
    """The guard's tracker of people."""

    # Of a track, and of someone who is out of sight. Chosen: a jog, and a brisk walk.
    max_speed_mps: float = 3.0
    walk_mps: float = 2.0
    # The association gate, and how many of a sighting's sigmas are added to it. Tuned.
    gate_m: float = 0.9
    gate_sigmas: float = 2.5
    # A likelier sighting counts as this much nearer. Tuned.
    m_per_log_odds: float = 0.25
    # The alpha-beta filter's gains. Tuned.
    position_gain: float = 0.6
    speed_gain_per_s: float = 0.7
    # A sighting's evidence is its log-odds over this prior (0.27), up to a limit, since one
    # camera's frames are far from independent. Chosen: two at even odds make a person.
    prior_log_odds: float = -1.0
    max_evidence: float = 1.0
    believed_evidence: float = 2.0
    # Under which a track may be a passing false hit. Tuned.
    proven_evidence: float = 4.0
    # Unseen for longer, a track is no longer carried on by weak sightings. Tuned.
    follow_s: float = 1.5
    # Someone who reappears within this time, and this distance, need not do so in the same
    # place. Up to `max_blind_s` of blindness do not count toward it. Chosen.
    brief_s: float = 3.0
    max_reidentify_m: float = 8.0
    max_blind_s: float = 10.0
    # Within which a new track is a lost person's, and beyond which two tracks are two. Chosen.
    return_m: float = 2.0
    apart_m: float = 3.0


@dataclass(frozen=True, slots=True, kw_only=True)
class AutopilotParams:
    """Every parameter of the autopilot, in groups."""

    kalman: KalmanParams = KalmanParams()
    association: AssociationParams = AssociationParams()
    tracking: TrackingParams = TrackingParams()
    landmarks: LandmarkParams = LandmarkParams()
    gusts: GustParams = GustParams()
    wind: WindParams = WindParams()
    extrinsics: ExtrinsicsParams = ExtrinsicsParams()
    hoist: HoistParams = HoistParams()
    shaping: ShapingParams = ShapingParams()
    antisway: AntiswayParams = AntiswayParams()
    sight: SightParams = SightParams()
    acquire: AcquireParams = AcquireParams()
    approach: ApproachParams = ApproachParams()
    landing: LandingParams = LandingParams()
    travel: TravelParams = TravelParams()
    steering: SteeringParams = SteeringParams()
    allocation: AllocationParams = AllocationParams()
    safety: SafetyParams = SafetyParams()
    people: PeopleParams = PeopleParams()


DEFAULT_PARAMS = AutopilotParams()
