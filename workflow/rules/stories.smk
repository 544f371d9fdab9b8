# Needs the corpus arrays and a trained model. Tells the stories of the largest events.

from worldchat.detection.models.specs import by_preference
from worldchat.stories.sources import story_grids

STORY_MODELS = by_preference(MODELS)[:1]
STORY_GRIDS = story_grids(SETTINGS)


rule tell_stories:
    input:
        ticket=ticket(
            "stories:tell_stories",
            models=STORY_MODELS,
            grids=STORY_GRIDS,
            activities=SETTINGS.logged_activities,
            conversations=SETTINGS.conversations.model_dump(include={"radius", "channels", "notices"}),
        ),
        chat=CHAT,
        events=EVENTS,
        messages=MESSAGES,
        event_arrays=EVENT_ARRAYS,
        split=SPLIT,
        words=[words_of(tokeniser) for tokeniser in tokenisers_of(STORY_MODELS)],
        models=[f"{RESULTS}/models/{grid}/{batch_of(spec)}" for spec in STORY_MODELS for grid in STORY_GRIDS],
        truth=[SIMULATED_TRUTH] if SETTINGS.simulated else [],
    output:
        **({"quality": f"{RESULTS}/tables/story_quality.csv"} if SETTINGS.simulated else {}),
        stories=f"{RESULTS}/tables/stories.csv",
        untold=str(FOLDER.table_file("untold")),
        status=f"{RESULTS}/status/stories.json",
    log:
        f"{RESULTS}/logs/stories.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=grows(800, 100),
        runtime=grows(2, 0.1),
    params:
        files=named_files,
    shell:
        STAGE


TARGETS["stories"] = [*rules.tell_stories.output]


rule stories:
    input:
        required("stories"),
