"""The stages of labelling activities and roles."""
