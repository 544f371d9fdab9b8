"""Space Station 13: a file a day as in 2017, or a folder a round as since."""
