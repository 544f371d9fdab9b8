# Needs the corpus arrays. Makes the world map: Ward's tree once, then the regions cut from it.
# Places that are inferred from events stay within these two jobs.

MAP_TREE = f"{RESULTS}/map/tree"
# The messages of floods and bots, which the rule `find_floods` marks.
NOISE = f"{RESULTS}/players/noise"


use rule stage as map_tree with:
    input:
        job=job_file("map:map_tree"),
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=words_of(SETTINGS.text.tokeniser),
    output:
        tree=directory(MAP_TREE),
    pathvars:
        job="map_tree",
    resources:
        # Even a small log can fill every segment, and the distances take 12 bytes a pair of them.
        mem_mb=scaled(700 + 12e-6 * min(SETTINGS.map.max_segments, 5000 + 8000 * INPUT_MB) ** 2, 200),
        runtime=scaled(5, 2),
    params:
        settings=settings(
            square=SETTINGS.map.square,
            max_segments=SETTINGS.map.max_segments,
            worlds=SETTINGS.map.worlds,
            smoothing=SETTINGS.text.smoothing,
        ),


use rule stage as map_regions with:
    input:
        **({"landmarks": SIMULATED_LANDMARKS, "truth": SIMULATED_TRUTH} if SETTINGS.simulated else {}),
        job=job_file("map:map_regions"),
        tree=MAP_TREE,
        sources=SOURCES,
        noise=NOISE,
        chat=CHAT,
        event_table=EVENTS,
        messages=MESSAGES,
        events=EVENT_ARRAYS,
        words=words_of(SETTINGS.text.tokeniser),
    output:
        **({"terrain": f"{RESULTS}/tables/map_terrain.csv"} if SETTINGS.simulated else {}),
        segments=f"{RESULTS}/tables/map_segments.csv",
        terms=f"{RESULTS}/tables/map_terms.csv",
        happened=f"{RESULTS}/tables/map_events.csv",
        inferred=f"{RESULTS}/tables/inferred_places.csv",
        regions=published("map_regions"),
        about=f"{RESULTS}/map/about.json",
        status=f"{RESULTS}/status/map.json",
    pathvars:
        job="map_regions",
    resources:
        mem_mb=scaled(1000, 350),
        runtime=scaled(2, 0.3),
    params:
        settings=settings(map=SETTINGS.map, landmarks=landmarks_file),


TARGETS["map"] = list(rules.map_regions.output)


rule map:
    input:
        required("map"),
