"""How to search each built-in domain."""
