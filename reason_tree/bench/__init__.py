"""Sealed benchmarks for any domain: freeze a holdout, run it blind, then score it."""
