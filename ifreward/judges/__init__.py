"""A spec and its options become a protocol, a prompt and a back end."""
