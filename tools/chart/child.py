"""The drawing process: reads a chart on each line, and answers with a header line and the PNG."""

import json
import sys
import warnings

import matplotlib

from tools.chart.chart import Chart
from tools.chart.drawing import STYLE, draw
from tools.chart.fonts import use_fonts_for


def main() -> None:
    """Ends when its input does, so also when the bot is killed."""
    warnings.simplefilter("ignore")
    matplotlib.rcdefaults()  # whatever a matplotlibrc says
    matplotlib.rcParams.update(STYLE)  # type: ignore[arg-type]
    for line in sys.stdin.buffer:
        chart = Chart(**json.loads(line))
        missing = use_fonts_for(chart.texts)
        picture = draw(chart)
        header = json.dumps({"size": len(picture), "missing": missing[:20]})
        sys.stdout.buffer.write(header.encode() + b"\n" + picture)
        sys.stdout.buffer.flush()
