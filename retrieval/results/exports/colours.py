"""The colour of each symbol, in the marked-up PDF and on the page."""

#: Far apart in hue or lightness, and all visible on white. None is grey, which marks what is rejected.
PALETTE = (
    *("#0a9b3e", "#1f5fe0", "#d81b9a", "#f07d00", "#00a6c4", "#7b2fd0", "#8a5222", "#b8b000"),
    *("#e0262b", "#12266e", "#ff8fb0", "#0b5a50", "#7ddc1f", "#7a0c38", "#a896ff", "#2fe0b8"),
)


def colour(number: int) -> str:
    """Return the colour of a symbol, counted from 0."""
    return PALETTE[number % len(PALETTE)]


def rgb(number: int) -> list[float]:
    """Return the same as red, green and blue from 0 to 1."""
    return [byte / 255 for byte in bytes.fromhex(colour(number)[1:])]
