"""Answers that come with their proof."""
