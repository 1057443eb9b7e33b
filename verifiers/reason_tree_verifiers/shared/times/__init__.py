"""Instants, intervals and series, and how a saved problem spells them."""
