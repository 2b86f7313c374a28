"""Training and judging the person detector."""
