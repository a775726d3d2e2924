"""Statistics: arrays in, numbers out. NaN stands for undefined."""
