# Needs the corpus arrays and a trained model. Tells the stories of the largest events.

from worldchat.detection.models.specs import by_preference
from worldchat.results.parts import story_grids

STORY_MODELS = by_preference(MODELS)[:1]
STORY_GRIDS = story_grids(SETTINGS)


use rule stage as tell_stories with:
    input:
        job=job_file("stories:tell_stories"),
        chat=CHAT,
        events=EVENTS,
        messages=MESSAGES,
        event_arrays=EVENT_ARRAYS,
        split=SPLIT,
        words=[words_of(tokeniser) for tokeniser in tokenisers_of(STORY_MODELS)],
        models=models_of(STORY_MODELS, STORY_GRIDS),
        truth=[SIMULATED_TRUTH] if SETTINGS.simulated else [],
    output:
        **({"quality": f"{RESULTS}/tables/story_quality.csv"} if SETTINGS.simulated else {}),
        stories=f"{RESULTS}/tables/stories.csv",
        untold=str(FOLDER.table_file("untold")),
        status=f"{RESULTS}/status/stories.json",
    pathvars:
        job="tell_stories",
    resources:
        mem_mb=scaled(800, 100),
        runtime=scaled(2, 0.1),
    params:
        settings=settings(
            models=STORY_MODELS,
            grids=STORY_GRIDS,
            activities=SETTINGS.logged_activities,
            conversations=SETTINGS.conversations.model_dump(include={"radius", "channels", "notices"}),
        ),


TARGETS["stories"] = [*rules.tell_stories.output]


rule stories:
    input:
        required("stories"),
