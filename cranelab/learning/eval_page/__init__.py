"""The page that `cranelab eval` writes beside its figures."""
