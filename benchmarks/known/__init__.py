"""Simulated processes whose best possible forecast is known, and how near the model comes to it."""
