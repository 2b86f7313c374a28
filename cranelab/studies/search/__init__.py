"""A search for the conditions in which a scenario fails."""
