"""The simulator beside closed forms, an independent model, and itself at finer steps."""
