"""All that `verify` loads: the gate, the audit, replay, and what they stand on."""
