# Model-labelled turns. Each is routed alone, in the state that its scene's `talk` leaves.
#
# talk:   what is said first; `wait` lets the subject lapse; a list is a goal that asks a question
# labels: `new` request, `report` on the work, Nora asks `which`, or a verb and a word of the
#         goal's title.
# The router may be changed to suit `tuning`. A `held_out` turn whose result has been looked at
# moves there, and new ones are written.

- talk: [check the cameras]
  tuning:
    stop that: stop cameras
    Cancel the camera check.: stop cameras
    okay you can stop checking now: stop cameras
    Pause it for a minute: pause cameras
    hold on with the cameras: pause cameras
    how's it going?: report
    Have you finished with the cameras yet?: report
    skip the garage one: amend cameras
    also check the printer: amend cameras
    what time is it: new
    is the NAS up?: new
    stop the music: new
    cancel my dentist appointment: new
    I don't need that any more: stop cameras
    actually, don't worry about it: stop cameras
    what's the model of the porch camera: new
    Abort the camera check please.: stop cameras
    never mind, forget it: stop cameras
    can you pause that: pause cameras
    put the camera check on hold: pause cameras
    any progress?: report
    are the cameras done?: report
    leave out the porch: amend cameras
    only the garden camera: amend cameras
    what's the date today: new
    ping the router: new
    pause the podcast: new
    stop checking the cameras: stop cameras
    who wrote Middlemarch?: new
    kill it: stop cameras

- talk: [check the cameras, pause the camera check]
  tuning:
    carry on with the cameras: resume cameras
    go ahead: resume cameras
    ok, continue: resume cameras
    you can start again: resume cameras
    cancel it: stop cameras
    is it still paused?: report
    continue the story: new
    what day is it: new
    resume the camera check: resume cameras
    keep going: resume cameras
    please carry on: resume cameras
    unpause the cameras: resume cameras
    just drop the camera check: stop cameras
    where are we with the cameras: report
    resume the audiobook: new
    is the printer online: new

- talk: [check the cameras, tell me when the NAS is back]
  tuning:
    stop that: stop NAS
    stop watching the NAS: stop NAS
    cancel the cameras: stop cameras
    never mind the NAS: stop NAS
    stop waiting for the NAS: stop NAS
    pause the camera check: pause cameras
    how are the cameras coming along: report
    don't bother with the garage: amend cameras
    is the router up: new
    what are you doing: report
    stop both: stop cameras NAS
    stop the first one: stop cameras
    you don't need to tell me about the NAS: stop NAS
    cancel that: stop NAS
    quit watching the nas: stop NAS
    call off the camera check: stop cameras
    forget about the NAS watch: stop NAS
    suspend the camera check: pause cameras
    is the camera check finished: report
    ignore the driveway camera: amend cameras
    what's the printer's IP address: new
    what are you working on right now: report
    cancel everything: stop cameras NAS
    stop monitoring the NAS: stop NAS
    remember that the ladder is in the garage: new

- talk: [check the cameras, keep an eye on the printer, scan the network, wait]
  tuning:
    stop that: which
    pause: which
    cancel it please: which
    stop the scan: stop network
    stop scanning: stop network
    pause the network scan: pause network
    stop keeping an eye on the printer: stop printer
    stop the watch: stop printer
    how far has the scan got?: report
    stop the camera chick: stop cameras
    skip the garden: amend cameras
    stop the washing machine: new
    never mind: new
    stop everything except the camera check: stop printer network
    pause the scan and the camera check: pause cameras network
    what's the weather like: new
    abort: which
    pause it: which
    cancel the network scan: stop network
    Halt the scan.: stop network
    pause watching the printer: pause printer
    end the printer watch: stop printer
    how's the network scan going: report
    cancel the camra check: stop cameras
    also check the NAS: amend cameras
    cancel the milk order: new
    pause everything: pause cameras printer network
    is the garage camera working: new
    what's still running: report
    stop the dog from barking: new

- talk: [watch the NAS, watch the router, watch the porch camera, check the cameras, wait]
  tuning:
    stop watching: which
    stop watching the router: stop router
    stop the porch camera watch: stop porch
    cancel the camera check: stop cameras
    pause the NAS one: pause NAS
    stop all the watches: stop NAS router porch
    restart the router: new
    stop watching the printer: new
    is the NAS still up: new
    are you still watching the router: report
    cancel the watch: which
    stop watching the NAS: stop NAS
    stop watching the porch camera: stop porch
    pause checking the cameras: pause cameras
    cancel the router one: stop router
    when did the router go down: new
    stop watching the garage camera: new
    how's the camera check coming on: report
    no need to watch the NAS any more: stop NAS
    turn off the porch light: new

- talk: [Find me a recipe for leek soup]
  tuning:
    make it vegetarian: amend recipe
    actually, no potatoes: amend recipe
    and it should serve six: amend recipe
    without cream please: amend recipe
    forget the soup: stop recipe
    stop looking: stop recipe
    have you found one yet: report
    what time is it: new
    how tall is Ben Nevis: new
    tell me a joke: new
    write a note to the milkman: new
    make sure it's gluten free: amend recipe
    only ones that take under an hour: amend recipe
    use onions instead: amend recipe
    don't include anything with bacon: amend recipe
    cancel the recipe search: stop recipe
    pause that: pause recipe
    are you nearly done: report
    is the NAS up: new
    what's the capital of Chile: new
    book a table for two on Friday: new

- talk: [Summarise the backup logs, Draft a letter to the council about the potholes, check the cameras]
  tuning:
    stop the letter: stop letter
    pause the summary: pause logs
    in the letter, mention the school crossing: amend letter
    only last week's logs: amend logs
    make the letter more polite: amend letter
    skip the porch: amend cameras
    how's the letter coming along: report
    stop that: stop cameras
    who is my local councillor: new
    what time is it: new
    hold off on the council thing: pause letter
    scrap the council letter: stop letter
    stop summarising the logs: stop logs
    also mention the broken street light in the letter: amend letter
    ignore the logs from Sunday: amend logs
    pause the letter: pause letter
    any news on the backup logs: report
    not the garage camera: amend cameras
    cancel that: stop cameras
    how do potholes form: new
    is the printer up: new

- talk: [check the cameras, [Email Sam about the barbecue, "Are you bringing anything?"]]
  tuning:
    yes, a salad: answer barbecue
    no: answer barbecue
    I'll bring some sausages: answer barbecue
    just drinks: answer barbecue
    tell her I'm bringing dessert: answer barbecue
    nothing: answer barbecue
    I think we'll take a cheesecake: answer barbecue
    what time is it: new
    skip the garage one: amend cameras
    cancel the email: stop barbecue
    hang on: new
    is the NAS up: new
    the dog needs a walk: new
    yeah, some beer: answer barbecue
    nope: answer barbecue
    I'm bringing burgers: answer barbecue
    a bottle of wine: answer barbecue
    say I'll bring the charcoal: answer barbecue
    potato salad and buns: answer barbecue
    what's today's date: new
    pause the camera check: pause cameras
    forget the email: stop barbecue
    one moment: new
    turn the kitchen lights off: new
    how are the cameras going: report

- talk: [[Book the car service, "What day suits you?"], scan the network, what time is it]
  tuning:
    Thursday: answer service
    next Monday would be good: answer service
    any day but Friday: answer service
    thanks: new
    okay: new
    it's cold in here: new
    stop the scan: stop network
    what day is it: new
    no, that can't be right: new
    Tuesday morning: answer service
    Saturday suits me: answer service
    let's say Wednesday: answer service
    great, thank you: new
    I love this song: new
    cancel the car service: stop service
    is the router up: new
    pause the scan: pause network
    good night: new

- talk:
    - watch the NAS
    - scan the network
    - check the cameras
    - [Order the paint, "Which colour: red, green or blue?", red, green, blue]
    - [Text the plumber, "What time should he come?"]
  tuning:
    green: answer paint
    the blue one: answer paint
    let's go with red: answer paint
    half past three: answer plumber
    any time after lunch: answer plumber
    stop the paint order: stop paint
    pause the scan: pause network
    what time is it: new
    is the sky blue: new
    what were you asking: report
    leave the garage out: amend cameras
    blue please: answer paint
    I'd like green: answer paint
    the second one: answer paint
    ten o'clock: answer plumber
    he can come at noon: answer plumber
    don't bother texting the plumber: stop plumber
    stop watching the NAS: stop NAS
    turn the lamp red: new
    what are you waiting for: report
    skip the driveway: amend cameras
    cancel the scan: stop network

- talk: [check the cameras, scan the network, pause everything, wait]
  tuning:
    carry on: which
    resume the scan: resume network
    get on with the camera check: resume cameras
    resume both: resume cameras network
    restart the scan: resume network
    continue: which
    carry on scanning: resume network
    go back to the cameras: resume cameras
    resume everything: resume cameras network
    what's the time: new

- talk: [keep an eye on the router, check the cameras]
  tuning:
    Um, Nora, could you stop that for me?: stop cameras
    no no no, cancel: stop cameras
    I've changed my mind about the camera check: stop cameras
    let's leave the cameras for now, pause it: pause cameras
    wait, pause: pause cameras
    how many cameras have you done so far: report
    is that going to take long: report
    still checking?: report
    you can skip the garden, it's unplugged: amend cameras
    oh and the NAS too: amend cameras
    I'm no longer interested in the router: stop router
    you can stop watching the router now, thanks: stop router
    stop by the shop on your way home: new
    cancel the seven o'clock alarm: new
    carry the two: new
    end of story: new
    what's a good name for a cat: new
    drop the temperature by two degrees: new

- talk: [Work out how much we spent on heating last year, watch the printer, scan the network]
  tuning:
    forget about the heating costs: stop heating
    stop working out the heating: stop heating
    for the heating, count gas only: amend heating
    how are you getting on with the heating figures: report
    is the scan nearly finished: report
    ditch the scan: stop network
    give the scan a rest for a bit: pause network
    turn the heating down: new
    is the heating on: new
    stop printing: new
    which jobs have you got on: report
    cancel all of your jobs: stop heating printer network

- talk: [watch the NAS, [Reply to the landlord, "Should I mention the boiler?"]]
  tuning:
    yes please: answer landlord
    no, leave that out: answer landlord
    sure: answer landlord
    you'd better, it's still leaking: answer landlord
    only if it's still broken: answer landlord
    is the boiler on: new
    hmm, let me think: new
    cancel the reply: stop landlord
    set a timer for ten minutes: new
    stop the NAS watch: stop NAS

- talk: [scan the network, [Label the backup, "What should I call it?"], is the router up]
  tuning:
    call it holiday photos: answer backup
    name it January: answer backup
    who's at the door: new
    it's raining again: new
    that's odd: new
    stop scanning the network: stop network
    what did you ask me: report
    hold the scan: pause network

- talk: [scan the network]
  held_out:
    Stop.: stop network
    Nora, cancel this.: stop network
    on second thoughts, don't bother: stop network
    that's enough scanning: stop network
    would you mind stopping the scan: stop network
    pause the scanning please: pause network
    hang on, pause that a second: pause network
    Is the scan done?: report
    what's the status: report
    how long is this going to take: report
    what are you up to: report
    what's the time please: new
    is the NAS reachable: new
    stop the timer: new
    cancel my gym membership: new
    pause the film: new
    why is the sea salty: new
    don't stop: new

- talk: [let me know if the printer goes down, are the cameras working]
  held_out:
    scrap that: stop cameras
    cancel the printer watch: stop printer
    stop checking cameras: stop cameras
    I don't need the printer watch anymore: stop printer
    could you pause the cameras: pause cameras
    hold the camera check for a second: pause cameras
    have you checked the cameras yet: report
    what's going on with the camera check: report
    skip driveway: amend cameras
    don't check the porch camera: amend cameras
    check the router as well: amend cameras
    just the garage: amend cameras
    is the printer up: new
    print the boarding pass: new
    where's the spare key: new
    stop it all: stop cameras printer
    what can you do: new

- talk: [monitor the NAS, scan the network, check the cameras, pause the scan, wait]
  held_out:
    resume: resume network
    okay, carry on with the scan: resume network
    start the scan again: resume network
    you can get back to scanning now: resume network
    cancel: which
    stop this: which
    abandon the network scan: stop network
    finish with the NAS, stop watching it: stop NAS
    put the NAS watch on hold: pause NAS
    is anything paused: report
    what's in progress: report
    how far along is the camera check: report
    continue the playlist: new
    how full is your disk: new
    what day is it tomorrow: new

- talk: [Plan a walking route round Windermere]
  held_out:
    no more than ten miles: amend route
    make it a circular one: amend route
    and avoid steep hills: amend route
    include a pub lunch: amend route
    actually start from Ambleside: amend route
    stop planning the route: stop route
    cancel it: stop route
    forget it: stop route
    how's the route coming: report
    done yet?: report
    how deep is Windermere: new
    what time is it: new
    remind me to buy boots: new
    thank you: new
    is the router up: new

- talk: [Compare the three broadband quotes, Translate the boiler manual, watch the router, check the cameras]
  held_out:
    stop the translation: stop manual
    cancel the broadband comparison: stop broadband
    pause translating: pause manual
    never mind the quotes: stop broadband
    stop watching the router please: stop router
    pause that one: pause cameras
    only the safety section of the manual: amend manual
    leave out the cheapest quote: amend broadband
    leave out the garden one: amend cameras
    how is the translation going: report
    have you finished comparing the quotes: report
    list your tasks: report
    is the boiler on: new
    is the internet working: new
    translate thank you into Welsh: new
    pause the comparison and the translation: pause broadband manual

- talk: [watch the printer, [Send Priya the invitation, "Where is the party?"]]
  held_out:
    at the village hall: answer invitation
    it's at our house: answer invitation
    The Red Lion.: answer invitation
    tell her it's in the park: answer invitation
    the party is at Gran's this year: answer invitation
    where's my passport: new
    what's the date: new
    just a second: new
    play some jazz: new
    is the printer still up: new
    cancel the invitation: stop invitation
    never mind: stop invitation
    stop watching the printer: stop printer
    what was your question again: report

- talk: [check the cameras, [Renew the library books, "Shall I renew all four?"], what's the date]
  held_out:
    yes: answer books
    yes, all four: answer books
    no, only the atlas: answer books
    go ahead: answer books
    cool: new
    the kettle has boiled: new
    what time is it: new
    skip the porch camera: amend cameras
    stop renewing the books: stop books
    pause the cameras: pause cameras
    how's the camera check: report

- talk:
    - watch the NAS
    - watch the garden camera
    - scan the network
    - [Reorder the coffee, "Small, medium or large?", small, medium, large]
    - [Book the window cleaner, "Which day next week?"]
  held_out:
    medium: answer coffee
    large please: answer coffee
    I'll have the small one: answer coffee
    Wednesday: answer cleaner
    Friday if he can: answer cleaner
    Monday or Tuesday is fine: answer cleaner
    cancel the coffee: stop coffee
    forget the window cleaner: stop cleaner
    stop watching the garden: stop garden
    stop both watches: stop NAS garden
    pause scanning: pause network
    make me a coffee: new
    how large is Texas: new
    is the garden camera up: new
    are you waiting on me for anything: report
