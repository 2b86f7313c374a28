"""The autopilot: estimator, job executor, controllers and safety filter. No clock, no I/O."""
