"""Labels each conversation with an activity, and each of its speakers with a role."""
