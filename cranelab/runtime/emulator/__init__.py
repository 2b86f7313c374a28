"""The simulated crane behind a real one's protocols, in real time or in lockstep."""
