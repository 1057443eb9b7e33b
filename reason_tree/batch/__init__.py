"""Many problems: workers, pools, and the journal of finished rows."""
