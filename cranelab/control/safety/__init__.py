"""The safety filter, which every command passes, and its parts."""
