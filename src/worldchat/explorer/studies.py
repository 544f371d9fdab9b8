"""The map with each region's chat, and the models with their switches."""

import numpy as np
from markupsafe import Markup

from worldchat.explorer.addresses import asked_among
from worldchat.explorer.site import current, render

_LINES = 30


def atlas() -> str:
    site = current()
    if not site.map:
        return render("lacking.html", title="Map", lacking=site.lacking("map"))
    regions = site.map["regions"]
    chosen = asked_among("region", [str(region["number"]) for region in regions])
    rows = np.flatnonzero(site.regions == int(chosen)) if chosen else np.zeros(0, int)
    region = regions[int(chosen)] if chosen else None
    return render(
        "map.html", **site.map, region=region, messages=len(rows), latest=site.book.lines(rows[-_LINES:])
    )


def models() -> str:
    site = current()
    if not site.sweeps:
        return render("lacking.html", title="Models", lacking=site.lacking("detection"))
    task = asked_among("task", [*site.sweeps]) or next(iter(site.sweeps))
    sweep = site.sweeps[task]
    activity = asked_among("activity", [*sweep.rows]) or next(iter(sweep.rows))
    grids = {sweep.key(row["grid"]): row["grid"] for row in sweep.rows[activity]}
    model = asked_among("model", [*sweep.kinds]) or next(iter(sweep.kinds))
    own = sweep.result(activity, model, grids.get(asked_among("setting", [*grids])))
    switches = {"tasks": site.sweeps, "activities": sweep.rows, "kinds": sweep.kinds, "grids": grids}
    return render("models.html", **switches, task=Markup(task), lead=model, own=own)
