# The defaults. Put what differs in a file of your own: snakemake --cores 2 --configfile my.yaml
# docs/settings.md lists every key.

results: results            # the folder of every output, log and intermediate file
parts: auto                 # or how many stretches of time to work in; no table depends on it
seed: 0

input:
  chat: []                  # files, folders or globs; empty means the simulated world
  events: []                # empty when there are none, or the chat files hold them too
  labels: null              # the folder of label files, sheets and verdicts; by default labels/ beside the config
  history: null             # a folder, outside the results, that keeps the rows of logs that were pruned
  format: auto
  timezone: UTC             # of stamps that carry no offset
  date_order: auto          # or day_first, month_first
  event_time: auto          # or exact, end_of_minute
  max_rejected: 0.01        # the share of records that may be unreadable
  pseudonymise: false
  forget: []                # players of whom nothing is kept

split:
  test_from: 2003-06-01     # a date, a date and time, or auto
  gap: 1d
  folds: 1                  # more tests on more events, where they are few

text:
  tokeniser: words          # or ascii, chat
  smoothing: 0.9
  encoder: null             # a sentence encoder's name or folder; sounds_like has a default

activities:                 # `names: [wyrm]` narrows one; `sounds_like: abuse` or `words: [xray]` needs no type
  - {name: kill3, type: kill, min_party: 3}
  - {name: kill5, type: kill, min_party: 5}
  - {name: kill7, type: kill, min_party: 7}

models:                     # a variant: {name: paper99, kind: paper, smoothing: 0.99}
  - paper
  - volume
  - best

best:
  past_only: false          # true reads nothing later than the window it scores
  lead_time: 0s

detection:
  grids:                    # without `square`, a grid groups by time alone
    - {square: 4, span: 30min}
    - {square: 6, span: 30min}
    - {square: 8, span: 30min}
    - {square: 16, span: 30min}
    - {square: 40, span: 30min}
    - {square: 8, span: 3min}
    - {square: 8, span: 10min}
    - {square: 8, span: 5h}
    - {square: 6, span: 10min}

forensics:
  spans: [20s, 1min, 3min, 10min, 30min, 90min]

map:
  square: 2
  clusters: 100
  regions: 6
  worlds: []                # empty means all, on one map
  landmarks: null           # a table of name, x, y

conversations:
  freshness: 140s
  radius: 3

roles:
  taxonomy:
    - {activity: adventuring, roles: [leader, adventurer]}
    - {activity: trading, roles: [seller, buyer]}
    - {activity: crafting, roles: [craftsman, customer]}
    - {activity: social structures, roles: [organizer, member]}
    - {activity: knowledge transfer, roles: [teacher, learner]}
    - {activity: story telling, roles: [narrator, listener]}
    - {activity: other, roles: [other]}

report:
  quotes: true              # false gives a page without messages or names
