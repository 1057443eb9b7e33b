"""How large a problem's own file may be. docs/limits.md has every limit."""

MAX_BYTES = 16_000_000
MAX_YAML_CHARACTERS = 1_000_000
"""YAML is far slower to read than JSON."""
MAX_NESTING = 64
MAX_VALUES = 1_000_000
