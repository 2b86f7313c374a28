"""The simulated rig: crane physics, wind, yard, cameras and the ideal sensor."""
