"""Roundabout English, and the plainer way to say it. Patterns see the output of `plain`.

Nothing here knows a device or a skill: a rewording counts only if some skill then takes it up.
"""

_IT = r"(?:the|my|our|that|this|all|both) .+?|it|them|that"
_AUXILIARY = r"is|are|was|were|will|has|have|can"
_WONDERING = (
    r"(?:tell (?:me|us)|let me know|remind me|do you (?:happen to )?(?:know|remember)|find out"
    r"|(?:(?:do you have|have you(?: got)?) )?any (?:idea|clue)|i (?:wonder|was wondering)"
    r"|i forget|i (?:can not|do not) (?:remember|know)|i (?:want|need|would like) to"
    r" know|check|see)"
)
_WH = r"how (?:many|much) \w+|how \w+|(?:what|which) (?:time|day|date|song)|what|where|when|who"
_ORDERS = "turn|switch|put|set|dim|open|close|shut|lock|check|restart|cancel|stop|call the"
_TIMED = r".*\b(?:at \w+|minutes?|hours?|tomorrow|tonight|\w+day)\b"
_STEMS = "turn|switch|open|lock|unlock|check|play|add|start|restart|cancel|lower|show|read|listen"
_DEGREE = (
    r"(?:(?:a (?:little )?bit|a little|rather|quite|so|really|very|far|way|much|too|getting) )"
)
_PLACE = r"(?P<place> in (?:here|the \w+(?: \w+)?))?"
_UNWELL = (
    r"(?:down|offline|out|dead|broken|gone(?: dark| black| down)?|crashed|frozen|stuck"
    r"|(?:playing|acting) up"
    r"|not (?:work|respond|answer|connect|load)\w*|stopped working)"
)
_WELL = r"(?:up|online|ok|all right|alright|fine|working|alive|kicking|with us|running|back)"

# The same request in other words. All that fit are applied, in this order.
SAME = {
    # Ways to ask.
    r"^(?:(?:yeah|yes|right|hiya|oops|ugh) (?=(?:turn|switch|put|set|play|can|could|what) ))": "",
    r"^(?:(?:is there )?any chance|do you think|i (?:was wondering|wonder) if|(?:maybe"
    r"|perhaps)(?= you)"
    r"|it would be (?:\w+ )?\w+ if|i would (?:appreciate|love|like) it if) (?:you|we) (?:could|can"
    r"|would) ": "",
    r"^(?:(?:is it|would it be) (?:possible|ok|too much (?:trouble|to ask)) (?:for you )?to"
    r"|(?:are you|be) able to|why do not (?:you|we)"
    r"|be so (?:kind|good) as to|try (?:to|and)|go (?:on )?and|i said|(?:it is )?time to"
    r"|(?:do not forget|remember) to(?= (?:put|add) .* list$| remind)) ": "",
    rf"^(?:(?:do you )?mind|how about|what about|any chance of|try) ({_STEMS})l?ing\b": r"\1",
    r"^(?:(?:do you )?mind|how about|what about|any chance of)"
    r" (put|set|dim|shut|stop)\wing\b": r"\1",
    r"^(?:(?:do you )?mind|how about|what about|any chance of) (clos|paus|mak|rais)ing\b": r"\1e",
    r"(?: (?:would|will|could|can) you)?(?: (?:love|dear|mate|buddy|then"
    r"|again then|ok|yeah))?$": "",
    r"\b(?:like|you know|kind of|sort of) (?=the )(?<!would like )(?<!not like )(?<!i like )"
    r"(?<!do you know )|\b(?:actually|basically|exactly) ": "",
    r"^i (?:would (?:love|prefer)|(?:really )?fancy|feel like|am in the mood for|could do with) ": (
        "i would like "
    ),
    r"^(?:i would like|let me) (?:to )?(?:hear|hearing|listening to) (?!you|me\b)": "listen to ",
    rf"^(?:(?:i|we) (?:want|need|would like) to|go(?: on)?) (?=(?:{_ORDERS})\b)": "",
    r"^i would (?:appreciate|love|like) it if you (turn|switch|open|lock|check|play)ed\b": r"\1",
    r"^(?:i|we) (?:could use|(?:want|need|would like) to have)\b": "i would like",
    r"^have (the .+ (?:on|off|at .+))$": r"put \1",
    r"^wait (?:for )?(.+ (?:seconds?|minutes?|hours?)) (?:and then|and|then)\b": r"in \1",
    r"^(.+ (?:seconds?|minutes?|hours?)) from now\b": r"in \1",
    r" (?:for the night|while you are at it)$": "",
    # Questions inside sentences.
    r"^((?:what|when|where|which|how|is|are) .+) again$": r"\1",
    r"^how come (.+?) (is|are)\b": r"why \2 \1",
    r"^do (?:i|we) have (the .+ (?:on|off|open))$": r"is \1",
    r"^(is .+ (?:on|open|locked|up)) or (?:off|closed|shut|unlocked|down)$": r"\1",
    rf"^{_WONDERING} (?:if|whether) (i|we) left\b": r"did \1 leave",
    r"\bwhether or not\b": "whether",
    rf"^{_WONDERING} ({_WH}) (?!(?:{_AUXILIARY}|do|does|did)\b)(.+?) ({_AUXILIARY}|might(?= be))"
    r"(?: be$)?\b": r"\1 \3 \2",
    r"^(where|what|when) might\b": r"\1 is",
    rf"^{_WONDERING} (?=(?:{_WH}) (?:{_AUXILIARY}|do|does|did)\b)": "",
    r"^i (?:want|need|would like) to know (?=(?:when|if) .*(?:(?<!i)s|s (?:down|back|up|off))$)": (
        "tell me "
    ),
    rf"^(?!let me|tell|remind){_WONDERING} (?:if|whether) (.+?) ({_AUXILIARY})\b": r"\2 \1",
    rf"^{_WONDERING} (?:if|whether) (i|we) (lock|close|turn|switch)e?d\b": r"did \1 \2",
    r"^((?:the|my|our) .+?)(?:'s| (?:is|are)) (.+) (?:right|(?:is|are) (?:not )?(?:it|they))$": (
        r"is \1 \2"
    ),
    r"^(?:what (?:do you get|happens) (?:if|when) you|what would) (.*\d.*?)(?: be)?$": r"\1",
    r"\b(\w+)'s (?=not |too |working|running|this|gone|up\b"
    r"|down|back|stuck)": r"\1 is ",
    # Verbs.
    r"^(?:stick|whack|bung|chuck|throw|slap|shove|toss)\b(?=.* (?:on|off)\b)": "put",
    r"^knock\b(?= .* off$)(?! it off)": "turn",
    r"^knock\b(?= .* off (?:the|my) )": "take",
    r"^(?:nudge|knock|take|tone|ease|notch|dial|whack|ramp|jack|drop)\b(?=.* (?:up|down)\b)"
    r"(?!.*(?:curtain|blind|shutter))": "turn",
    r"^ease off\b": "turn down",
    r"^(?:drop|soften)\b(?= the (?:\w+ )*(?:blind|shade|light|lamp|thermo|heat|temp))": "lower",
    r"^(off|on) with (?=the )": r"turn \1 ",
    r"^try (\w+) on (the .+)": r"make \2 \1",
    r"^do you (?:think|reckon) it (will|is going to)\b": "will it",
    r"^(?:tell me|let me know|notify me) should (.+) go\b": r"tell me if \1 goes",
    r"^take (?=the .+ to .*(?:percent|degrees)$)": "set ",
    r"^go over\b": "check",
    r"^(?:help me remember|make sure i (?:do not forget|remember)) (?=to )": "remind me ",
    r"^((?:tomorrow|at|in|on) .+) tell me (?=to )": r"\1 remind me ",
    r"^make a note (?=to buy)": "remember ",
    r"^boost\b": "turn up",
    r"^(?:pull|draw) back\b(?=.*(?:curtain|drape|blind))": "open",
    r"^boil (?=the kettle)": "turn on ",
    r"^(?:flip|flick|go|move) (?:over|on) to\b": "switch to",
    r"^switch to (?=the next)": "play ",
    r"^(?:blast|spin|crank out)\b(?= some)": "play",
    r"^(?:(?:have|take) a (?:quick )?(?:look|peek) at|(?:do|run) a (?:quick )?check (?:of|on)) ": (
        "check "
    ),
    rf"^give ({_IT}) a (?:quick )?(restart|reboot|check|test|ping)$": r"\2 \1",
    r"^(?:run|go) through(?=.* list$)|^listen to(?=.* list$)": "read",
    r"^(?:watch|monitor|keep an eye on) (.+) and ((?:tell me|let me know) \w+) it\b": r"\2 \1",
    r"^(?:bring|pull|call) up (?=.* on )": "put ",
    r"^keep (?:tabs|watch) on\b": "watch",
    r"^(?:give (?:me|us) a (?:shout|heads up|nudge|yell|buzz)|holler|yell|shout|buzz me"
    r"|(?:ping|warn|alert|notify) me) (?=when|if|once|as soon)": "let me know ",
    r"^(?:give (?:me|us) a (?:shout|nudge|reminder)|(?:nudge|prompt|ping|buzz|tell) me)"
    rf" (?=(?:in|at|to|tomorrow)\b.*\b(?:to|at|in|about)\b)(?={_TIMED})": "remind me ",
    rf"^(?:i must ?n(?:o| )?t forget|i must remember) (?=to {_TIMED})": "remind me ",
    r"^make sure (?:that )?i am (?:up|awake) (?:by|at|for)\b": "wake me at",
    rf"^make sure (?:that )?i (?!am|have|do not|never)(?={_TIMED})": "remind me to ",
    r"^i (?:want|need|would like) (?:to be woken|waking)(?: up)?\b": "wake me up",
    r"^(?:beep|ring|buzz|chime) (?=in |after )": "tell me ",
    r"^(?:(?:jot|write|note) down that|for (?:future reference|the record)) ": "remember that ",
    r"^(?:you know )?(.+ (?:is|are) .+|(?:i|we) (?:keep|put|left) .+)"
    r" (?:remember|do not forget) (?:that|this|it)$": (r"remember that \1"),
    # The wish as a state of affairs.
    rf"^(?:i (?:want|need|would like)|have|get) ({_IT})"
    r" (?:to be )?(?:turned |switched )(on|off)$": (r"turn \1 \2"),
    rf"^(?:i (?:want|need|would like)|have|get) ({_IT}) (open|restart|lower|sort|cancel)l?ed\b": (
        r"\2 \1"
    ),
    rf"^(?:get|set) ({_IT}) (?:going|started|running)$": r"start \1",
    rf"^(?:i (?:want|need|would like) ({_IT}) to be|have (it) (?:at|on)) ": r"make \1\2 ",
    r"^(?:can|could) (the .+?|it) (?:be|go|get)"
    r" (?=.*(?:er|red|green|blue|yellow)\b(?: in here)?$)": (r"make \1 "),
    r"^(.+?) (?:can|needs? to|should) go (?=on .*list$)|^(?:get|have) (?!rid )(.+)"
    r" (?=on .*list$)": (r"put \1\2 "),
    r"^(.+?) (?:can|needs? to|should) (?:come|go) (?=off .*list$)": r"take \1 ",
    r"\b(heating|thermostat|temperature)(?: on| at)? (?=(?:\d\d|\w+teen|twenty(?: \w+)?)"
    r"(?: degrees)?$)": r"\1 to ",
    # Nouns.
    r"\bbrolly\b": "umbrella",
    r"\btunes\b": "music",
    r"\b(?:a bit|a little) of\b": "some",
}

# What may be meant. Each that fits is tried alone, in this order.
PERHAPS = [
    (r"(the .+?) (?:can|needs? to) (?:go|be|come)(?: turned| switched)? (on|off)", r"turn \1 \2"),
    (r"(the .+?) needs? (restart|reboot|turn|switch|open|check)ing( on| off)?", r"\2 \1\3"),
    (r"(?:reboot|bounce|power cycle) (.+)", r"restart \1"),
    (r"restart (.+)", r"reboot \1"),
    (r"back (.+) up|(?:do|run|make|take) a back ?up of (.+)", r"back up \1\2"),
    (r"(?:run|do|start) (?:the|a|my) (.+) (back ?up|restart|update|clean ?up|sync)", r"\2 \1"),
    (r"(?:bin|lose|dump|take off|no more) ((?:the|that|my) .+)", r"cancel \1"),
    (r"no (alarm .+)", r"cancel the \1"),
    (r"(?:(?:you )?(?:do not|no) need to|do not) remind me (.+)", r"cancel the reminder \1"),
    (
        r"(?:cut|shut off|(?:that is|i have had) enough(?: of)?) (?:th\w+ )?(music|radio)",
        r"stop the \1",
    ),
    (r"knock it off|that can stop|do not", "stop"),
    (
        r"(?:i|we) (?:do not|no longer) need (?:the |any )?(.+?)(?: any ?more| after all)?",
        r"cross off \1",
    ),
    (
        r"(?:remember|do not forget) to (?:buy|(?:get|pick up) some) (?!time|an? )(\w+(?: \w+)?)",
        r"add \1 to the shopping list",
    ),
    (
        r"(?:we (?:need|could do with)|i need(?= some| more))"
        r" (?:some |more )?(?!(?:an?|the|to|you|help|it) ?\b)(\w+)"
        r"|there is no (?:more )?(\w+) left",
        r"we are out of \1\2",
    ),
    (
        r"(?:i would like|give (?:me|us)|how about|(?:can i )?have)"
        r" (?:some |the )?(music|radio)(?: on)?",
        r"play \1",
    ),
    (r"(?:put|(?:can i )?have|i would like) (some .+) on", r"play \1"),
    (r"i would like (\w+(?: \w+)? on (?:the|my) .*list)", r"put \1"),
    (r"(?:turn on|switch on|i would like|(?:can i )?have) (.+?)(?: on)?", r"switch to \1"),
    (r"(?:i would like|give me|put) (.+) on (?:a|the) (?:clock|timer)", r"set a timer for \1"),
    (r"i would like ((?!an? ).+ (?:seconds|minutes))", r"set a timer for \1"),
    (r"(?:i would like )?(.+ minutes) for the (\w+)", r"set a \2 timer for \1"),
    (r"time the (\w+) (?:for )?(.+ (?:seconds|minutes|hours?))", r"set a \1 timer for \2"),
    (r"(?:it needs )?(another .+|.+ more) (minutes?|seconds?)", r"add \1 \2"),
    (
        r"(?:when will the (\w+) be|how long (?:until|till|before) the (\w+) is) (?:ready|done)",
        r"how long is left on the \1\2",
    ),
    (
        r"how (?:long|much (?:time|longer)) (?:has|have|does|do) the (\w+)"
        r" (?:got|have|need)(?: left| to go)?",
        r"how long is left on the \1",
    ),
    (
        r"(?:i think )?(?:the |my |our )(.+?) (?:is|are|has|have|seems? to be|looks?)"
        rf" {_UNWELL}(?: again)?",
        r"check the \1",
    ),
    (rf"(?:is|are|has|have) (.+?) (?:still |all |come )?(?:{_UNWELL}|{_WELL})", r"check \1"),
    (rf"(?:make sure|check|see)(?: that)? (.+?) (?:is|are) (?:still )?{_WELL}", r"check \1"),
    (
        r"(?:(?:is |are )?(?:there )?(?:something|anything|everything|a|any)(?: is)? (?:wrong|ok|up"
        r"|problems?|trouble|issues?)|what is (?:up|wrong|the matter|going on)) with (.+)",
        r"check \1",
    ),
    (
        r"i (?:can not|am not)"
        r" (?:reach|connect to|get (?:to|on ?to)|getting (?:a picture|anything) from) (.+)"
        r"|(?:see|have (?:we|you) lost|how (?:is|are)) (the .+?)(?: doing| looking)?",
        r"check \1\2",
    ),
    (r"(.+) status", r"check the \1"),
    (r"(camera|server|host) status", r"check the \1s"),
    (r"i can not (?:get online|get on the internet)", "check the internet"),
    (
        r"(?:i (?:can not find|have lost|am looking for)|have you seen) ((?:the|my|our) .+)",
        r"where is \1",
    ),
    (
        r"(?:is it (?:cold|warm|hot|chilly)|how many degrees is it) (in .+)",
        r"what is the temperature \1",
    ),
    (r"(\w+(?: \w+)? (?:temperature|humidity|(?:ip )?address))", r"what is the \1"),
    (
        rf"(?:(?:it is {_DEGREE}*(?:dark|gloomy|pitch black))|i can not see(?: a thing"
        r"| anything|(?= in ))"
        rf"|give (?:me|us) light){_PLACE}",
        r"turn on the lights\g<place>",
    ),
    (rf"it is {_DEGREE}*too bright{_PLACE}", r"dim the lights\g<place>"),
    (rf"(the .+?|that) (?:is|are) {_DEGREE}*(?:too bright)", r"dim \1"),
    (
        rf"(the .+?|that) (?:is|are) (?:{_DEGREE}*too (?:dim|dark)|not bright enough)",
        r"brighten \1",
    ),
    (r"more light", "brighter"),
    (r"not (?:so|as|quite so) bright", "dimmer"),
    (
        r"(?:warm|heat) (?:the (?:place|house|room)) up|(?:some |a bit )?more heat",
        "turn up the heating",
    ),
    (r"(?:we|i) have lost (?:the )?(internet|wifi)", r"check the \1"),
    (
        r"(.+) the (?:washing|wash|laundry)(?:'s| is| has)? (done|finish\w*|ready)",
        r"\1 the washer \2",
    ),
    (r"(?:cancel|delete|remove) the one (about .+)", r"cancel the reminder \1"),
    (r"that will do", "stop"),
    (
        r"(the .+?) (?:is|are) too (?:slow|low|weak)|(?:i would like )?more (fan|heat)",
        r"turn up \1\2",
    ),
    (r"(the .+?) (?:is|are) too (?:fast|high|strong)", r"turn down \1"),
    (r"(what .+ is it) inside", r"\1 in here"),
    (r"(.+) in here", r"\1"),
    (r"(\w+) the (\w+) the (\w+) ones?", r"\1 the \3 \2"),
]

# Wishes that are only hinted at, or that cost something. Each completes "Shall I …?".
HINTED = [
    (
        rf"(?:it is|i am|we are) {_DEGREE}*(?:cold|chilly|freezing|nippy)(?: in here)?",
        "turn the heating up",
    ),
    (
        rf"(?:it is|i am|we are) {_DEGREE}*(?:too warm|hot|boiling|roasting)(?: in here)?",
        "turn the heating down",
    ),
    (
        r"(?:i|we) (?:(?:am|are|have) (?:done|finished) with|do not need) (the .+?)(?: any ?more)?"
        r"|lose (the .+)|(the .+) should be (?:turned |switched )?off",
        r"turn off \1\2\3",
    ),
    (r"i would like (?:the )?(\w+(?: \w+)?)", r"turn on the \1"),
]

# What a recogniser writes for a word that sounds the same.
MISHEARD = {
    r"^(turn|switch|shut|take|cross) of\b": r"\1 off",
    r"^((?:turn|switch|shut|take|cross) .+) of$": r"\1 off",
    r"\bthe whether\b|^whether\b(?= for| today| tomorrow| in|$)": "the weather",
    r"^it is (?=the .+ (?:(?:un)?locked|open|closed|shut|on|off|up|down|online|working)$)": "is ",
    r"^((?:is|are) .+ (?:un)?(?:lock|clos))e?$": r"\1ed",
    r"^paws\b": "pause",
    r"^(?:cheque|czech)\b": "check",
    r"^ad\b": "add",
    r"^clothes\b": "close",
    r"^(?:council|counsel)\b": "cancel",
    r"^(?:sat|said) (?=an? (?:\w+ ){0,3}(?:timer|alarm) for)": "set ",
    r"\b(?:time her|timmer|tymer)\b|(?<=^set a )time\b(?= for)|(?<=minute )time$": "timer",
    r"\b(\w+)'s$": r"\1s",
}
