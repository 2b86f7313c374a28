"""Scoring, checks, recordings and the report."""
