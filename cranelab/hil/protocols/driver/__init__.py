"""A driver of the user's own, for any other protocol."""
