"""For each domain: results to spoil, an oracle, parsers to fuzz, and inputs to scale."""
