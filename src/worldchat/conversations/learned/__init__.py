"""`best` with labels: networks that rank the earlier messages that each message may answer.

A small network ranks some forty candidates. Its conversations give further features, with which an
ensemble ranks the likeliest few again. A message joins the conversation with the most probability.
"""
