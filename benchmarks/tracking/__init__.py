"""The tracking benchmark. docs/tracking.md describes it."""
