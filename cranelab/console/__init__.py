"""The live page. It only calls the Python API, and shows what that gives."""
