"""The calendar reader, which the search and the verifier share."""
