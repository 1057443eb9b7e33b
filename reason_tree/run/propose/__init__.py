"""Whole answers from a function, a program or a model, each checked and its objection fed back."""
