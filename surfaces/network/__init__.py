"""Hosts, the way out to the internet, and the local subnet."""
