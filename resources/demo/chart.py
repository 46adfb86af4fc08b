"""The demo's one picture."""

import io

from PIL import Image, ImageDraw, ImageFont

COLOURS = {"passed": "#4c9a6a", "failed": "#d1495b"}
INK, BASELINE = "#30343b", 196


def bar_chart(runs):
    """A PNG of each run's minutes."""
    image = Image.new("RGB", (40 + 48 * len(runs), 244), "white")
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(12)
    draw.text((20, 14), "Minutes for each nightly run (sample data)", INK, ImageFont.load_default(16))
    for index, run in enumerate(runs):
        middle, top = 44 + 48 * index, BASELINE - 4.5 * run["minutes"]
        draw.rectangle((middle - 16, top, middle + 16, BASELINE), COLOURS[run["status"]])
        draw.text((middle, top - 9), str(run["minutes"]), INK, font, "mm")
        draw.text((middle, BASELINE + 13), str(run["number"]), INK, font, "mm")
        draw.text((middle, BASELINE + 28), run["status"], COLOURS[run["status"]], font, "mm")
    draw.line((20, BASELINE, image.width - 20, BASELINE), INK)
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
