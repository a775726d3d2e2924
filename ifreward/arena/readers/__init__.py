"""Outside formats, read into one log."""
