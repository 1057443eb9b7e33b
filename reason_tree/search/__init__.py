"""The strategies, one a file, each written once for every domain."""
