"""Training the LBP/AdaBoost lock-hole detector."""
