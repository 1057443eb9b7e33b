"""Strategies that follow one line at a time, made for a single agent."""
