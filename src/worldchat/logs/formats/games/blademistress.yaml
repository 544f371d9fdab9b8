# BladeMistress chat logs, in the two forms that the papers print. blademistress.py finds tells to names with spaces.
stamp: '{stamp}'
date_order: month_first
detect: '^{stamp}{number}(?:, ?|\s+){number}\s+\S.*? (?:says|tells \S+)(?: |$)'

terms:
  stamp: '\s*(?:(?P<date>\d\d?/\d\d?/\d\d(?:\d\d)?)\s+)?(?P<time>\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?)\s+'
  number: '-?\d{1,15}(?:\.\d+)?'
  verbs:
    say: says
    everyone: tells everyone
    friends: tells friends

patterns:
  # A name may hold spaces, so it ends at the first verb. Later verbs are part of the text.
  - regex: "^(?P<x>{number})(?:, ?|\\s+)(?P<y>{number})\\s+(?P<speaker>\\S.*?) \
      (?:(?P<channel>{verbs})|tells (?:the (?P<channel>\\S+)|(?P<recipient>\\S+)))(?: |$)(?P<text>.*)"
    channel: tell
    sample: 01/12/03 22:04:27 69 30 Old Brann tells friends Mira says meet at the ford
    gives: {time: 2003-01-12 22:04:27, x: 69, y: 30, speaker: Old Brann, channel: friends, text: Mira says meet at the ford}
