# Cue phrases of the starter model, for the taxonomy of Eickhoff and Lavrenko.
# MODEL-WRITTEN AND UNVALIDATED: a language model wrote them from general knowledge of English game chat.
# Under each activity, `topic` points to the activity alone, and a role's phrases to that role and its activity.
# Phrases are split at commas and read by the `chat` tokeniser, so 1 stands for any number.
adventuring:
  topic:
    strong: >-
      aggro, respawn, respawned, wipe, wiped, adds, mobs, dungeon, raid, lair, enrage, aoe, boss
    weak: >-
      mob, monster, monsters, dragon, spawn, spawned, hunt, hunting, kill, killing, fight, attack, loot,
      tank, healer, dps, heal, heals, buff, buffs, party, quest, cave, dead, died, hp, mana, pull, run, hit
  leader:
    strong: >-
      follow me, on me, pulling, ill pull, ill tank, ill lead, everyone ready, ready check, get ready,
      all ready, focus, fall back, pull back, back off, stay back, stay close, stay behind, stay together,
      spread out, stack up, group up, regroup, retreat, dont pull, wait for, on my mark, on my signal, lfm,
      lf1m, lf2m, move in, move out, charge, attack now, keep moving, hold position, you tank, you heal,
      meet at, meet me at, this way
    weak: >-
      lets go, lets, go go, ready ?, everyone, hold, stay, follow, wait, inc, incoming, target, kill the,
      attack the, watch out, careful, good job, well done, next one, form up, gather, come on
  adventurer:
    strong: >-
      heal me, need heal, need a heal, need heals, heal pls, heal plz, rez, res me, revive me, oom,
      out of mana, low hp, im low, low on, omw, on my way, right behind, im ready, im dead, i died,
      im dying, wait for me, lfg, its on me, get it off, lead the way, count me in
    weak: >-
      ready, rdy, coming, following, im in, im here, help, ouch, on it, got it, roger, with you, almost dead,
      got him, got one, where to
trading:
  topic:
    strong: wtt, trade, trading, price, auction, haggle
    weak: >-
      gold, gp, coins, silver, plat, credits, money, cash, 1k, 1g, deal, offer, each, swap, cost, worth,
      market, shop, sell, buy
  seller:
    strong: >-
      wts, selling, for sale, ill sell, i sell, i can sell, anyone want, anyone need, who wants to buy,
      wanna buy, best offer, obo, make an offer, make me an offer, taking offers, pst, its yours, sold,
      in stock, lowest i, cant go lower, no lower, asking, final price, doing business, or best
    weak: >-
      cheap, firm, discount, bargain, brand new, only 1, 1 each, 1 gold, i have, ive got, for you,
      how many, good price, last one, no less
  buyer:
    strong: >-
      wtb, buying, ill buy, i buy, looking to buy, want to buy, can i buy, anyone selling, anyone sell,
      who sells, how much, ill take, ill pay, ill give you, i can pay, paying, too expensive, too pricey,
      too much, would you take, will you take, can you do 1, go lower, cheaper, cant afford, i only have,
      price ?, sell me
    weak: how about 1, expensive, pricey, steep, afford, do you have, anyone got, anyone have, looking for a, i need
crafting:
  topic:
    strong: craft, crafting, crafted, forge, forged, mats, recipe, smith, blacksmith, enchant, anvil, smelt
    weak: >-
      materials, ingredients, ore, ingots, bars, iron, steel, leather, hides, cloth, wood, herbs, gems,
      brew, alchemy, tailor, repair, upgrade, custom, quality, blueprint
  craftsman:
    strong: >-
      i can make, i can craft, i can forge, i can enchant, ill make, ill craft, ill forge, bring me,
      your mats, bring the, taking orders, what stats, what kind, what size, what colour, what color,
      do you want it, will be ready, made to order, lfw, working on it, my fee, i make, i craft
    weak: ill need, it takes, it needs, here you go, all done, finished, its done, its ready, tips, give me the
  customer:
    strong: >-
      can you make, could you make, can u make, can you craft, could you craft, can you forge,
      can you enchant, can you repair, make me a, craft me, forge me, who can make, who can craft,
      anyone make, anyone craft, need a crafter, need a smith, lf crafter, my mats, have the mats,
      what mats, is it ready, is it done, be ready ?, will tip
    weak: how long, id like, i want it, i want a, can you add, what do you need, i brought, looks great, make it
social structures:
  topic:
    strong: guild, clan, alliance, officer, officers, guildmaster, roster, charter, faction, ginvite
    weak: member, members, rank, ranks, leader, join, invite, meeting, vote, rules, dues, tag, council, hall
  organizer:
    strong: >-
      recruiting, recruits, join us, join our, join my, our guild, my guild, our clan, want to join ?,
      wanna join, ill invite, invite sent, sent you an invite, welcome to, welcome aboard, promoted,
      promote you, ill promote, demoted, kicked, new members, all members, meeting at, meeting is,
      attendance, sign up, our rules, reminder, announcement, please welcome
    weak: we need, we meet, we have, we are, apply, schedule, mandatory, be on time, dont forget, active
  member:
    strong: >-
      can i join, could i join, id like to join, i want to join, invite me, inv me, inv pls, inv plz,
      looking for a guild, lf guild, any guilds, your guild, your clan, for the invite, for having me,
      glad to be, happy to be, sign me up, ill be there, cant make it, i vote, promote me, be promoted
    weak: what time, when is, joined, im new here, aye, agreed, i can come, my rank
knowledge transfer:
  topic:
    strong: tutorial, command, hotkey, keybind
    weak: level, lvl, xp, exp, skill, skills, stats, menu, button, inventory, map, settings, works, question
  teacher:
    strong: >-
      you need to, you have to, u need to, u have to, you can, u can, you should, you must, just type,
      just press, just click, just use, just go, right click, click on, click the, press, go to the,
      open your, open the, talk to the, it means, that means, stands for, the trick is, the best way,
      make sure, try using, let me explain, ill show you, it depends, youll find, youll get, you get,
      happy to help, glad to help
    weak: >-
      type, click, use, try, if you, when you, once you, then you, first you, your, because, basically,
      usually, depends, tip, np, no problem, youre welcome, yw, its in, its under, north of, south of,
      east of, west of
  learner:
    strong: >-
      how do i, how do you, how do u, how can i, how to, how does, where do i, where can i, where is,
      wheres, where are the, what is, whats a, what does, what do i, what should i, which is, why cant i,
      why does, is there a way, is it possible, anyone know, does anyone, can someone explain, im new,
      new to, i dont understand, dont get it, didnt know, i see, makes sense, that helps, that worked,
      good to know, thanks for the tip, for explaining
    weak: >-
      ?, how, do i, can i, should i, noob, newbie, confused, stuck, oh, ah, ohh, ahh, thanks, thx, ty,
      thank you
story telling:
  topic:
    strong: story, tale
    weak: yesterday, ago, happened, remember, earlier
  narrator:
    strong: >-
      guess what, you wont believe, last night, last week, the other day, one time, this one time, once i,
      remember when, so i was, so there, we were, i was, there i was, then he, then she,
      suddenly, out of nowhere, turns out, turned out, ended up, in the end, long story,
      true story, should have seen, did i tell, let me tell, back when, back in, next thing
    weak: >-
      was, were, had, went, came, saw, ran, took, fell, killed, found, lost, told, said, tried, finally,
      and then, then we, then it, barely, this guy, yesterday, earlier, ago
  listener:
    strong: >-
      what happened, then what, and then ?, no way, go on, tell me more, really ?, seriously ?, for real,
      did you survive, what did you, how did you, how did it, wish i, great story, nice story, youre kidding,
      thats crazy, thats awesome, thats hilarious, that sucks, poor you
    weak: wow, whoa, woah, omg, haha, hahaha, lmao, rofl, damn, oh no, yikes, epic, amazing, did you
other:
  other:
    strong: >-
      brb, afk, gtg, g2g, bbl, good night, goodnight, good morning, how are you, hows it going, whats up,
      dinner, lunch, pizza, coffee, homework, school, exam, at work, weather, movie, football, weekend,
      girlfriend, boyfriend, my mom, my wife, my cat, my dog, irl, where are you from
    weak: >-
      hi, hello, hey, yo, sup, bye, cya, gn, night, morning, lol, lag, laggy, bored, tired, sleep, bed,
      music, song, tv, phone, food, rain, birthday
