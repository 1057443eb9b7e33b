"""Lenient readers that several domains use. Only readers guess."""
