"""Functions of text on long columns whose values mostly differ, through Arrow."""
