"""The race's main rates as bars, in SVG."""

from .report import median

TITLES = {
    "healthy": "Kafka to HTTP",
    "failing": "1% of groups fail for good",
    "parking": "Parking",
    "draining": "Draining",
}
LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT = 170, 380, 22


def chart(results):
    rates = {key: median(rounds, "rate") for key, rounds in results.items() if key[0] in TITLES}
    shapes, y = [], 4
    for workload, title in TITLES.items():
        y += LINE_HEIGHT + 6
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{title}, messages a second</text>')
        for (_, name), rate in (each for each in rates.items() if each[0][0] == workload):
            y += LINE_HEIGHT
            width = round(BAR_WIDTH * rate / max(rates.values()))
            overtaken = max((each.faults[1] for each in results[workload, name] if each.faults), default=0)
            remark = f", {overtaken:,} out of order" if overtaken else ""
            colour = "#1f5fbf" if name == "Siding" else "#a3adbd"
            shapes += [
                f'<text x="12" y="{y}">{name}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{y - 13}" width="{width}" height="16" fill="{colour}"/>',
                f'<text x="{LABEL_WIDTH + width + 6}" y="{y}">{rate:,.0f}{remark}</text>',
            ]
    size = f'width="720" height="{y + 16}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([start, '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])
