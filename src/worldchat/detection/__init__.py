"""Detection and forensics: judging the models on the test side, and finding incidents with them."""
