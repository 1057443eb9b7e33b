"""Strategies against an opponent."""
