import numpy as np

WORDS = {
    "food": "pasta garlic oven recipe sauce baking flour dinner",
    "space": "rocket orbit launch planet astronaut moon telescope galaxy",
    "sport": "goal match league striker coach stadium referee tournament",
}


def labelled(count=90, classes=tuple(WORDS), topical=4, seed=0):
    """Texts with a few words of their class among words of any class and filler."""
    random, anything = np.random.default_rng(seed), " ".join(WORDS.values()).split()
    labels = [classes[number % len(classes)] for number in range(count)]
    texts = [
        " ".join(
            [*random.choice(WORDS[label].split(), topical), *random.choice(anything, 2), f"the x{random.integers(99)}"]
        )
        for label in labels
    ]
    return texts, labels
