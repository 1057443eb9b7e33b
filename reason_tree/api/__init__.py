"""The Python front end. `verify` is apart, so that it loads no search."""
