"""Operating envelopes: a scenario flown over a grid, or a sample, of conditions."""
