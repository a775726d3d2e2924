"""Stored replies become verdicts, and verdicts become estimates."""
