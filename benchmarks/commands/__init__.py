"""`scripts/time_commands`. docs/timing.md has the method and the figures."""
