"""The calendar reader: the one part that the search and the verifier share."""
