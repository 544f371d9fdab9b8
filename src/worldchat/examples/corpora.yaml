# The corpora of `worldchat example`. `Corpus` in corpus.py says what each key means.

mafia:
  about: |-
    LLMafia: 21 games of Mafia, in each of which one player is a language model (the column `llm`).
    A speaker is a seat in one game. The times of day are real, and the dates made up: game n is on 2025-01-n.
    The column `role` and the channel `night` give the mafia away. Links and addresses are masked.
  citation: >-
    Niv Eckhaus, Uri Berger and Gabriel Stanovsky. Time to Talk: LLM Agents for Asynchronous Group
    Communication in Mafia Games. arXiv:2506.05309, 2025.
  licence: MIT
  licence_file: LICENSE
  repository: niveck/LLMafia
  commit: '4cdb7678e130da654eb807ae70c29c30a4759c9b'
  files: 'LICENSE|games/\w+/(?:config\.json|public_(?:daytime|nighttime|manager)_chat\.txt)'
  sha256: '4410aa1a3166a256a9d7077f2c0935675e6f03f7e3de7175eca6540a651a913f'
  converter: worldchat.examples.mafia:convert
  settings: |
    # Few games, so each date starts another test, and all are pooled.
    split: {test_from: 2025-01-07, gap: 0s, folds: [2025-01-12, 2025-01-17]}
    activities:
      - {name: vote, type: vote}
      - {name: lynch, type: lynch}
      - {name: kill, type: kill}
    detection:
      grids: [{span: 30s}, {span: 1min}]
    forensics:
      spans: [1min, 3min]  # only the mafia speak at night, which gives the killers away

minecraft-dialogue:
  about: |-
    The Minecraft Dialogue Corpus: games of two, in which an architect tells a builder what to build.
    Both players' messages carry the builder's position. The events are the blocks placed and removed.
  citation: >-
    Anjali Narayan-Chen, Prashant Jayannavar and Julia Hockenmaier. Collaborative Dialogue in Minecraft. ACL
    2019, pages 5405-5415.
  licence: University of Illinois/NCSA Open Source License
  licence_file: LICENSE.txt
  repository: prashant-jayan21/minecraft-dialogue-models
  commit: '9becd5cc53d60be4d93b0581aed3ad48db635f47'
  files: 'LICENSE\.txt|data/logs/(?:\w[^/\\]*/)+postprocessed-observations\.json'
  sha256: '86426e7bf080c0b701f09adb245b3415f77bbf80aa82f6bd2c48e3bc8232d9b1'
  converter: worldchat.examples.minecraft_dialogue:convert
  settings: |
    split: {test_from: 2018-04-19, gap: 0s}
    activities:
      - {name: remove, type: remove}
      - {name: red, type: place, names: [red]}
    detection:
      grids: [{span: 30s}, {span: 2min}, {square: 8, span: 30s}, {square: 4, span: 2min}]
    forensics:
      spans: [30s]  # the builder causes every event, so this only tells the two roles apart

ubuntu-irc:
  about: |-
    The Ubuntu IRC corpus, with its annotators' reply links and its own split. Lines without a label are
    context. Host names are removed from system lines.
  citation: >-
    Jonathan K. Kummerfeld, Sai R. Gouravajhala, Joseph Peper, Vignesh Athreya, Chulaka Gunasekara, Jatin
    Ganhotra, Siva Sankalp Patel, Lazaros Polymenakos and Walter S. Lasecki. A Large-Scale Corpus for
    Conversation Disentanglement. ACL 2019, pages 3846-3856.
  licence: CC BY 4.0
  licence_file: data/LICENSE-data.txt
  repository: jkkummerfeld/irc-disentanglement
  commit: '82ed04f9627a45d0d6f2ec3c8683c88eb408a0d5'
  files: 'data/LICENSE-data\.txt|data/(?:train|dev|test)/\d[\w.-]*\.(?:annotation|ascii)\.txt'
  sha256: 'b44b6c9ab4801020c539ce691ac5f1a7bc90f6b2b41640c6b08b4230bbf1686a'
  converter: worldchat.examples.ubuntu_irc:convert

multicat:
  about: |-
    MultiCAT: transcribed speech of Minecraft rescue teams. A role is inferred from the player's colour.
    Each mission is cut into conversations of 13 messages, and starts on the made-up date 2000-01-01.
    The split is worldchat's, by team.
  citation: >-
    Adarsh Pyarelal et al. MultiCAT: Multimodal Communication Annotations for Teams. Findings of NAACL 2025.
  licence: CC BY 4.0
  licence_file: LICENSE
  repository: adarshp/MultiCAT
  commit: '94d4161eb632ba87a69a545adc7a1be41804992e'
  files: 'LICENSE|datasette_interface/multicat\.db'
  sha256: '8e4f501abe635995d8bb14e5569684bbe67e97b92818bfb0948f84acb75ce7aa'
  converter: worldchat.examples.dialogues:convert_multicat

star:
  about: |-
    STAR: its complete dialogues of a single task, labelled with the task and roles that were assigned.
    Each is cut into conversations of 13 messages. The split is worldchat's, by the worker who played the user.
  citation: >-
    Johannes E. M. Mosig, Shikib Mehri and Thomas Kober. STAR: A Schema-Guided Dialog Dataset for Transfer
    Learning. arXiv:2010.11853, 2020.
  licence: MIT
  licence_file: LICENSE.txt
  repository: RasaHQ/STAR
  commit: '3058975092cdd09798e4a3a9e4ae135755824545'
  files: 'LICENSE\.txt|dialogues/\d+\.json'
  sha256: 'ebc84dd7943f720b5b00fe2351be8d25562e82c3a004aeb854dd3c199dc78fb9'
  converter: worldchat.examples.dialogues:convert_star
