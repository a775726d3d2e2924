"""The run folder, and the asking that fills it."""
