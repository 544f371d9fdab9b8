# Needs the normalised logs. Makes the arrays that later stages share: messages, events and word ids.
# It also fetches the sentence encoder, if a later stage needs it.

from worldchat.planning.shares import count_shares

MESSAGES = str(FOLDER.message_arrays)
EVENT_ARRAYS = str(FOLDER.event_arrays)
ENCODER = str(FOLDER.encoder)
SHARES = count_shares(SETTINGS.parts, INPUT_MB)
SHARE = f"{RESULTS}/corpus/shares/{{tokeniser}}/{{share}}"


wildcard_constraints:
    tokeniser="[^/]+",
    share="[0-9]+",


rule encode:
    input:
        ticket=ticket("corpus:encode"),
        chat=CHAT,
        events=EVENTS,
    output:
        messages=directory(MESSAGES),
        events=directory(EVENT_ARRAYS),
    log:
        f"{RESULTS}/logs/encode.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(800, 10),
        runtime=grows(2, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule tokenise_share:
    input:
        ticket=ticket("corpus:tokenise", own=own_tokeniser, shares=SHARES),
        chat=CHAT,
    output:
        words=directory(SHARE),
    log:
        f"{RESULTS}/logs/tokenise/{{tokeniser}}-{{share}}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1500, 0),
        runtime=grows(2, 0.5 / SHARES),
    params:
        files=named_files,
    shell:
        STAGE


rule tokenise:
    input:
        ticket=ticket("corpus:tokenise", own=own_tokeniser),
        chat=CHAT,
        shares=expand(SHARE, share=range(SHARES if SHARES > 1 else 0), allow_missing=True),
    output:
        words=directory(words_of("{tokeniser}")),
    log:
        f"{RESULTS}/logs/tokenise/{{tokeniser}}.log",
    # Every grid waits for it.
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(1500, 5),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE


# The only job that uses the network. It is local, since cluster nodes often have none.
rule encoder:
    input:
        ticket=ticket("corpus:encoder", name=SETTINGS.text.encoder, files=lambda wildcards: encoder_files()),
    output:
        encoder=directory(ENCODER),
    log:
        f"{RESULTS}/logs/encoder.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(300, 0),
        runtime=grows(10, 0),
    params:
        files=named_files,
    shell:
        STAGE
