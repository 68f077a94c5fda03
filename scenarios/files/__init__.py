"""Every reader of what users write: scenarios, chips, and the files that they name."""
