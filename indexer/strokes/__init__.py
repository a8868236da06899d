"""Page to ink, and ink to segments and solid areas.

Coordinates everywhere are (x, y) in pixels from the top left corner of the page, y down.
The pixel in column i covers i <= x < i + 1, so its centre is at i + 0.5.
"""
