"""Metrics, luck and overfitting."""
