"""Self-contained pages: no script, style, font or image comes from anywhere else."""
