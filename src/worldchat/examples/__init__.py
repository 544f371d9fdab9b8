"""Public corpora as input tables. Each is a module with `CORPUS = Corpus(...)`, and a line here."""

EXAMPLES = {
    "mafia": "worldchat.examples.mafia",
    "minecraft-dialogue": "worldchat.examples.minecraft_dialogue",
    "ubuntu-irc": "worldchat.examples.ubuntu_irc",
    "multicat": "worldchat.examples.multicat",
    "star": "worldchat.examples.star",
}
