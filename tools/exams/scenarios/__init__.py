"""Studies and question builders that several chapters' templates share."""
