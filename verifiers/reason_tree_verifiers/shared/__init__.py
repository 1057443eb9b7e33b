"""What a search and its verifier both use. A result names these in `verifier.shares`."""
