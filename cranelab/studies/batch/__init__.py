"""Many runs, on this machine or a cluster, kept as they finish."""
