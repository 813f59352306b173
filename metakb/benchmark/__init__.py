"""Resampling, running and significance tests."""
