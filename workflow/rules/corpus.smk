# Needs the normalised logs. Makes the arrays that later stages share: messages, events and word ids.
# It also fetches the sentence encoder, if a later stage needs it.

from worldchat.planning.division import count_shares

MESSAGES = str(FOLDER.message_arrays)
EVENT_ARRAYS = str(FOLDER.event_arrays)
ENCODER = str(FOLDER.encoder)
SHARES = count_shares(SETTINGS.parts, INPUT_MB)
SHARE = f"{RESULTS}/corpus/shares/{{tokeniser}}/{{share}}"


wildcard_constraints:
    tokeniser="[^/]+",
    share="[0-9]+",


use rule stage as encode with:
    input:
        job=job_file("corpus:encode"),
        chat=CHAT,
        events=EVENTS,
    output:
        messages=directory(MESSAGES),
        events=directory(EVENT_ARRAYS),
    pathvars:
        job="encode",
    resources:
        mem_mb=scaled(800, 10),
        runtime=scaled(2, 0.2),


use rule stage as tokenise_share with:
    input:
        job=job_file("corpus:tokenise", "tokenise_share"),
        chat=CHAT,
    output:
        words=directory(SHARE),
    pathvars:
        job="tokenise_share/{tokeniser}/{share}",
    priority: 1
    resources:
        mem_mb=scaled(1500, 0),
        runtime=scaled(2, 0.5 / SHARES),
    params:
        settings=settings(own=own_tokeniser, shares=SHARES),


use rule stage as tokenise with:
    input:
        job=job_file("corpus:tokenise"),
        chat=CHAT,
        shares=expand(SHARE, share=range(SHARES if SHARES > 1 else 0), allow_missing=True),
    output:
        words=directory(words_of("{tokeniser}")),
    pathvars:
        job="tokenise/{tokeniser}",
    # Every grid waits for it.
    priority: 1
    resources:
        mem_mb=scaled(1500, 5),
        runtime=scaled(2, 0.5),
    params:
        settings=settings(own=own_tokeniser),


# The only job that uses the network. It is local, since cluster nodes often have none.
use rule stage as encoder with:
    input:
        job=job_file("corpus:encoder"),
    output:
        encoder=directory(ENCODER),
    pathvars:
        job="encoder",
    localrule: True
    resources:
        mem_mb=scaled(300, 0),
        runtime=scaled(10, 0),
    params:
        settings=settings(name=SETTINGS.text.encoder, files=lambda wildcards: encoder_files()),
