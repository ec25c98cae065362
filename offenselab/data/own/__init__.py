"""The user's own labelled files, which make the task `custom`, and labels that are renamed."""
