"""What an episode runs on: a simulated crane, real hardware, or a recording."""
