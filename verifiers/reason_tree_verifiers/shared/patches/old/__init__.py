"""To be deleted once repair has switched."""
