"""What runs inside a copy, under the project's interpreter: Python 3.8 or later, and pytest.

These files are loaded by path, and may not import reason-tree.
"""
