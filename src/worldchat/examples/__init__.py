"""Public corpora as input tables. Each is a `Corpus` in a module, and a line here."""

EXAMPLES = {
    "mafia": "worldchat.examples.mafia:CORPUS",
    "minecraft-dialogue": "worldchat.examples.minecraft_dialogue:CORPUS",
    "ubuntu-irc": "worldchat.examples.ubuntu_irc:CORPUS",
    "multicat": "worldchat.examples.dialogues:MULTICAT",
    "star": "worldchat.examples.dialogues:STAR",
}
