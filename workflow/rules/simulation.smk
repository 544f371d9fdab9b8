"""Needs nothing. Makes the logs of the simulated world, which a run without input reads."""

SIMULATED_CHAT = f"{RESULTS}/simulated/chat.csv"
SIMULATED_EVENTS = f"{RESULTS}/simulated/events.csv"
SIMULATED_LABELS = f"{RESULTS}/simulated/labels"
SIMULATED_LANDMARKS = f"{RESULTS}/simulated/landmarks.csv"
SIMULATED_TRUTH = f"{RESULTS}/simulated/truth"
