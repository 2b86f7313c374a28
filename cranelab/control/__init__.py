"""The autopilot: estimator, sequence, controllers and supervisor. No clock, no I/O."""
