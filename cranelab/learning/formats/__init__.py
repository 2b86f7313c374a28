"""Readers of label files. Each gives what the file says, and `learning.labels` does the rest."""
