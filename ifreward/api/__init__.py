"""The functions that `import ifreward` offers, and that the command line calls."""
