"""The logs as arrays: messages, words, events, the split and the groups."""
