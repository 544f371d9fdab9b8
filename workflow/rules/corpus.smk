# Needs the normalised logs. Makes the arrays that later stages share: messages, events and word ids.

MESSAGES = f"{RESULTS}/corpus/messages"
EVENT_ARRAYS = f"{RESULTS}/corpus/events"


def words_of(tokeniser):
    return f"{RESULTS}/corpus/words/{tokeniser}"


rule encode:
    input:
        ticket=ticket("encode"),
        chat=CHAT,
        events=EVENTS,
    output:
        messages=directory(MESSAGES),
        events=directory(EVENT_ARRAYS),
    log:
        f"{RESULTS}/logs/encode.log",
    benchmark:
        f"{RESULTS}/benchmarks/encode.tsv"
    resources:
        mem_mb=grows(600, 400),
        runtime=grows(2, 0.2),
    params:
        files=named_files,
    shell:
        STAGE


rule tokenise:
    input:
        ticket=ticket("tokenise"),
        chat=CHAT,
    output:
        words=directory(words_of("{tokeniser,[a-z]+}")),
    log:
        f"{RESULTS}/logs/tokenise/{{tokeniser}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/tokenise/{{tokeniser}}.tsv"
    # Every grid waits for it.
    priority: 1
    resources:
        mem_mb=grows(1000, 450),
        runtime=grows(2, 0.5),
    params:
        files=named_files,
    shell:
        STAGE
