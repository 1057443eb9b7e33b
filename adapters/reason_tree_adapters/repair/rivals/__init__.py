"""`--rivals`: search for what the tests do not hold of a patch."""
