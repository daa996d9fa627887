"""What no rule of spelling can tell: that "Magnus" is "Carlsen,M"."""

SPELLINGS = {
    "Carlsen, Magnus": ("Carlsen,M", "MagnusCarlsen", "DrNykterstein"),
    "Caruana, Fabiano": ("Caruana,F", "FabianoCaruana"),
    "Erigaisi, Arjun": ("Erigaisi,A", "Ghandeevam2003"),
    "Firouzja, Alireza": ("Firouzja,A", "Firouzja2003"),
    "Gukesh, Dommaraju": ("Gukesh,D", "Dommaraju, Gukesh", "GukeshDommaraju"),
    "Nakamura, Hikaru": ("Nakamura,Hi", "Hikaru"),
    "So, Wesley": ("So,W", "GMWSO"),
}
"""Short forms and user names that stand for one player, whoever else they might fit."""

NICKNAMES = {
    "alireza": "Firouzja, Alireza",
    "anand": "Anand, Viswanathan",
    "arjun": "Erigaisi, Arjun",
    "bobby fischer": "Fischer, Robert",
    "carlsen": "Carlsen, Magnus",
    "caruana": "Caruana, Fabiano",
    "fabi": "Caruana, Fabiano",
    "fabiano": "Caruana, Fabiano",
    "garry": "Kasparov, Garry",
    "judit": "Polgar, Judit",
    "levon": "Aronian, Levon",
    "magnus": "Carlsen, Magnus",
    "mvl": "Vachier-Lagrave, Maxime",
    "naka": "Nakamura, Hikaru",
    "nakamura": "Nakamura, Hikaru",
    "nepo": "Nepomniachtchi, Ian",
    "pragg": "Praggnanandhaa, Rameshbabu",
    "vishy": "Anand, Viswanathan",
    "wesley": "So, Wesley",
}
"""Whom a person means by these. They are never applied to the names in a file."""
