"""Suites: cases, their verdicts, and the reports that CI reads."""
