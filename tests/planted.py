"""Collections with known groups, for the tests of topics and clusters."""

import numpy as np
from scipy.sparse import csr_matrix

THEMES = {
    "space": "rocket orbit launch satellite moon astronaut shuttle planet telescope comet",
    "food": "recipe oven butter flour garlic onion sauce baking pepper dough",
    "sport": "goal match referee league coach stadium striker penalty tournament keeper",
}
FILLER = "the of and in today people report said week time"


def counts(groups=4, documents=240, length=40, terms=30, seed=0):
    """Counts whose words come half from a group's own terms and half from 100 shared ones, and the groups."""
    random, truth = np.random.default_rng(seed), np.arange(documents) % groups
    own = truth[:, None] * terms + random.integers(terms, size=(documents, length))
    words = np.where(random.random(own.shape) < 0.5, own, groups * terms + random.integers(100, size=own.shape))
    entries = np.ones(words.size), (np.repeat(np.arange(documents), length), words.ravel())
    return csr_matrix(entries, (documents, groups * terms + 100)), truth


def records(each=20, seed=0):
    """Documents on three themes. Space is written about in 2020, and the rest in 2021."""
    random, found = np.random.default_rng(seed), []
    for number in range(each * len(THEMES)):
        theme = list(THEMES)[number % len(THEMES)]
        words = [*random.choice(THEMES[theme].split(), 12), *random.choice(FILLER.split(), 6)]
        date = f"{2020 if theme == 'space' else 2021}-{number % 12 + 1:02}-15"
        found.append({"id": f"d{number}", "text": " ".join(random.permutation(words)), "theme": theme, "date": date})
    return found
