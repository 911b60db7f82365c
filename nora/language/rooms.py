"""What English calls the parts of a home."""

import re

ROOM = (
    r"(?:living|dining|sitting|family|laundry|utility|guest|spare|play|games?|music|box|front|sun"
    r"|dressing|boiler|server|tv|media|kids|powder|mud|bed|bath|\w+'s) ?room|kitchen|study|office"
    r"|lounge|hallway|hall|landing|stairs|staircase|corridor|entrance|entryway|foyer|lobby|porch"
    r"|garage|garden|(?:back|front) ?yard|yard|patio|terrace|balcony|deck|driveway|basement|cellar"
    r"|attic|loft|nursery|den|pantry|toilet|closet|conservatory|workshop|shed|gym|library|en ?suite"
    r"|greenhouse|laundry|outside"
)
QUALIFIER = r"master|guest|main|spare|kids|upstairs|downstairs|front|back|\w+'s"
FLOOR = re.compile(r"(?i)upstairs|downstairs|\w+ floor|floor \w+")
