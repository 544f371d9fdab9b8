# What each role of Eickhoff and Lavrenko's taxonomy sounds like. MODEL-WRITTEN AND UNVALIDATED: a language model
# wrote these lines from general knowledge of English game chat. They are parted by a bar.
leader: >-
  follow me | everyone on me | pulling in 3 | ill pull the boss | ill tank, you heal | everyone ready? | ready check
  | get ready, incoming | focus the healer | focus fire on the big one | fall back now | pull back and regroup
  | stay behind me | stay together | spread out | stack up on me | group up at the entrance | retreat | dont pull yet
  | wait for my signal | lfm for the raid, need a tank | need two more for the dungeon | who wants to hunt the dragon
  | forming a party for the boss | move in | move out, lets go | charge | attack now | keep moving | hold position
  | meet me at the lair | this way, follow | kill the adds first | watch out for the aoe | careful, more mobs ahead
  | good job team, next one | buff up before we go in | healers stay back | target the left one | lets go, party up
  | gather at the cave | hold aggro | take him down | nobody attack until i say | finish it off | archers to the back
adventurer: >-
  heal me | need a heal | heals pls | rez me | can someone revive me | oom | out of mana | low hp | im almost dead
  | im low on potions | omw | on my way | right behind you | im ready | rdy | i died again | im dying here
  | wait for me | lfg for any dungeon | its on me, get it off | lead the way | count me in | im in | coming | following
  | i got aggro | got one down | roger | on it | with you | where to next | ill come along | need to rest a sec
  | that mob hits hard | im poisoned | we wiped | respawning, running back | nice loot | what did the boss drop
  | can i come on the hunt | room for one more in the party? | i can heal | ill join the raid | buffs please
seller: >-
  wts bow, 50 gold | wts rare sword, pm me | selling iron cheap | selling potions 10 each | armor for sale
  | ill sell it for 200 | i can sell you a stack | anyone want to buy a shield | who wants to buy diamonds
  | best offer takes it | 500 obo | make me an offer | taking offers | pst for prices | its yours for 80 | sold
  | got plenty in stock | thats the lowest i can go | cant go lower | asking 1k | final price | price is firm
  | pleasure doing business | discount if you take two | its a bargain | brand new, never used | how many do you want
  | good price for you | last one left | come to my shop | it costs 30 coins | worth twice that at the market
  | selling cheap, wont last | you can have it for 150 gold | pay first | auction ends soon | wtt my axe for gold
buyer: >-
  wtb sword | wtb mats, paying well | buying iron | ill buy it | looking to buy a horse | want to buy some arrows
  | can i buy one | anyone selling potions? | who sells armor | how much | how much for the bow? | whats the price?
  | ill take it | ill take two | ill pay 50 | ill give you 100 gold for it | i can pay tomorrow | too expensive
  | thats too pricey | too much for me | would you take 40? | will you take 300 | can you do 25 | can you go lower
  | anything cheaper? | cant afford that | i only have 60 coins | sell me one | how about 70 | a bit steep
  | is it still for sale? | what does it cost | my offer is 90 | deal, here is the money | what do you want for it
craftsman: >-
  i can make that | i can craft it for you | i can forge one | i can enchant it | ill make you one | ill craft it now
  | bring me the mats | bring your own materials | taking crafting orders | what stats do you want on it
  | what kind of metal | what size and colour | it will be ready in ten minutes | made to order | smith lfw
  | working on it at the forge | my fee is 20 | i craft armor and weapons | ill need ten ingots and some leather
  | the recipe takes five bars | it needs more ore | all done, here you go | finished your blade | its ready, try it on
  | tips welcome | hand me the hides | smelting the ore now | heating up the anvil | i can repair that
  | came out high quality | brewing your potions | blacksmith open for orders | i dont have that blueprint yet
customer: >-
  can you make a helm | could you make me a sword | can u make one for me | can you craft this | could you forge a shield
  | can you enchant my bow | can you repair my armor | make me a pickaxe please | who can make steel boots
  | who can craft rings | anyone make potions? | need a crafter | need a smith | lf crafter, have mats
  | i have the mats | here are my materials | what mats do you need | is it ready yet | is it done? | will tip
  | when will it be ready? | how long will it take to make | id like it in silver | i want it with strength on it
  | can you add a gem | i brought the ore | looks great, nice work | id like to order a cloak | make it a light one
organizer: >-
  our guild is recruiting | recruiting all levels | join us | join our clan | want to join my guild? | ill invite you
  | invite sent | welcome to the guild | welcome aboard | you are promoted to officer | ill promote you
  | he was demoted | kicked the inactive members | please welcome our new members | all members please read
  | guild meeting at eight | the meeting is on friday | attendance is mandatory | sign up on the roster
  | read our rules | reminder, dues are due | announcement for the alliance | we meet in the guild hall
  | apply to an officer | we need active members | lets vote on it | the council has decided | new ranks are up
  | next on the agenda | i am the guildmaster | our faction needs recruits | be on time for the event
member: >-
  can i join | could i join your guild | id like to join the clan | i want to join | invite me | inv pls | ginvite please
  | looking for a guild | lf guild | any guilds recruiting? | how big is your guild | thanks for the invite
  | thanks for having me | glad to be here | happy to be a member | sign me up | ill be there | cant make it to the meeting
  | i vote yes | i vote no | aye | agreed, seconded | promote me | when can i be promoted | whats my rank
  | what time is the meeting | when is the guild event | just joined the clan | i paid my dues | put me on the roster
teacher: >-
  you need to right click the water | you have to equip it first | you can do that in the menu | you should level that skill
  | just type the command | just press e | just click on it | use the hotkey | go to the trainer | open your inventory
  | open the map and look north | talk to the npc in town | it means experience | that stands for damage per second
  | the trick is to crouch | the best way is to practice | make sure you save | try using a torch | let me explain
  | ill show you how | it depends on your stats | youll find it east of the bridge | you get it at level 10
  | happy to help | np, youre welcome | first you select it, then you drag it | once you unlock it, it works
  | if you hold shift it goes faster | its under settings | basically it works like this | thats because of your level
  | a tip, put your points in stamina | check the tutorial | you can change the keybind
learner: >-
  how do i fish? | how do you craft a bed? | how do u open the map | how can i level faster | how to use this?
  | how does this work? | where do i find the trainer? | where can i learn magic? | where is the bank? | what is xp for?
  | whats a hotkey | what does this stat do? | what do i do now? | what should i train first? | which skill is best?
  | why cant i equip this? | why does it say that? | is there a way to reset? | is it possible to fly?
  | anyone know how to sleep? | does anyone know the command? | can someone explain skills | im new | new to this game
  | i dont understand | i dont get it | didnt know that | oh i see | makes sense | that helps | that worked, thanks
  | good to know | thanks for the tip | thank you for explaining | noob question | im confused | which button is it?
  | how do i get out of here | how do i claim land | how do i set my home? | how do i ride it | how do i turn this off
  | how do you make glass | how do you breed them? | how do you get more mana | how do you sprint | how would i fix it
  | how are you supposed to open this | where can i find sand | where do you get string | where would i find a vendor
  | what does luck do | what does this button do | what is flint used for | what do they eat? | what do i need for it
narrator: >-
  guess what happened | you wont believe this | last night we were lost and then i fell | last week i found a cave
  | the other day i met this guy | one time i got stuck for hours | remember when we wiped | so i was walking home
  | so there i was, alone | we were deep in the mine | then he ran off | then she said no | suddenly it went dark
  | out of nowhere a wolf came | turns out it was a trap | we ended up losing everything | in the end we made it
  | long story short | true story | you should have seen it | did i ever tell you about | let me tell you a story
  | back when i started | next thing i knew i was dead | i barely survived | yesterday i went and saw it myself
  | years ago there was a king | once upon a time | legend says it was never found | and then they took it all
listener: >-
  what happened? | then what? | and then? | no way | no way, go on | go on | tell me more | really? | seriously?
  | for real? | did you survive? | what did you do? | how did you get out? | how did it end? | wish i had seen that
  | great story | nice story | youre kidding | thats crazy | thats awesome | thats hilarious | that sucks | poor you
  | wow | whoa | oh no | yikes | epic | amazing | i love this tale | keep going | what happened next | hahaha classic
