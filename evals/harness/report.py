"""Markdown tables and plots that compare runs."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...sensors.errors import HippocamError
from ..benchmarks.datasets import Row, video_of
from ..benchmarks.metrics import split_of, summarise
from .results import PREDICTIONS, RESULTS, read_predictions, read_results, row_key

# Rows by method, then by column, then by question.
Table = dict[str, dict[str, dict[str, Row]]]


def write_report(folders: Sequence[Path], out: Path) -> str:
    """Finds every run under the folders, scores its predictions afresh, and returns the Markdown that it wrote."""
    suites = _gathered(folders)
    out.mkdir(parents=True, exist_ok=True)
    sections = []
    for suite, table in suites.items():
        sections += [
            f"## {suite}",
            "Score, with its 95% bootstrap interval and the number of questions.",
            _scores(table),
        ]
        if any("figures" in one for own in _summaries(table).values() for one in own.values()):
            sections += ["Other figures.", _figures(table)]
        if shared := _shared_questions(table):
            videos = sorted({video_of(row) for own in next(iter(shared.values())).values() for row in own.values()})
            sections += [f"On only the questions that every method was asked ({', '.join(videos)}):", _scores(shared)]
        if _plot_scores(table, out / f"{suite}.png"):
            sections.append(f"![Scores]({suite}.png)")
        if _plot_repeats(table, out / "repeats.png"):
            sections += ["Mean predicted count.", _counts(table), "![Score and count against repeats](repeats.png)"]
    text = "\n\n".join(sections) + "\n"
    (out / "report.md").write_text(text, encoding="utf-8")
    return text


def _gathered(folders: Sequence[Path]) -> dict[str, Table]:
    suites = defaultdict[str, Table](lambda: defaultdict(lambda: defaultdict(dict)))
    setups: dict[tuple[str, str], object] = {}
    for folder in folders:
        runs = sorted(path.parent for path in folder.rglob(PREDICTIONS))
        if not runs:
            raise HippocamError(f"there is no {PREDICTIONS} under {folder}")
        for run in runs:
            results = read_results(run) if (run / RESULTS).exists() else {}
            suite, method = results.get("suite", "count"), results.get("method", run.name)
            if setups.setdefault((suite, method), results.get("options")) != results.get("options"):
                method = f"{method} ({run})"
            for row in read_predictions(run):
                column = " ".join(filter(None, [split_of(row), results.get("variant")]))
                suites[suite][method][column][row_key(row)] = row
    return suites


def _columns(table: Table) -> list[str]:
    columns = {column for own in table.values() for column in own}
    return sorted(columns, key=lambda column: (_repeats(column) is not None, _repeats(column), column))


def _markdown(table: Table, cells: Mapping[str, Mapping[str, str]]) -> str:
    columns = [column for column in _columns(table) if any(column in own for own in cells.values())]
    lines = [["Method", *columns], ["---"] * (1 + len(columns))]
    lines += [[method, *(own.get(column, "") for column in columns)] for method, own in cells.items()]
    return "\n".join("| " + " | ".join(re.sub(r"([|<*`\\])", r"\\\1", cell) for cell in line) + " |" for line in lines)


def _summaries(table: Table) -> dict[str, dict[str, dict]]:
    return {
        method: {column: summarise(list(rows.values())) for column, rows in own.items()}
        for method, own in table.items()
    }


def _scores(table: Table) -> str:
    layout = "{score:.1f} ({interval[0]:.0f}-{interval[1]:.0f}, n={questions})"
    cells = {
        method: {column: layout.format(**one) for column, one in own.items()}
        for method, own in _summaries(table).items()
    }
    return _markdown(table, cells)


def _figures(table: Table) -> str:
    cells = defaultdict[str, dict[str, str]](dict)
    for method, own in _summaries(table).items():
        for column, summary in own.items():
            for name, value in summary.get("figures", {}).items():
                cells[f"{method}: {name}"][column] = f"{value:.1f}"
    return _markdown(table, cells)


def _counts(table: Table) -> str:
    cells = defaultdict[str, dict[str, str]](dict)
    for method, own in _summaries(table).items():
        for column, summary in own.items():
            if _repeats(column) is not None:
                cells["truth"].setdefault(column, f"{summary['mean_truth']:.1f}")
                cells[method][column] = f"{summary['mean_prediction']:.1f}"
    return _markdown(table, cells)


def _shared_questions(table: Table) -> Table:
    """The columns in which some method ran on a subset, cut down to what all that ran there have in common."""
    shared: Table = defaultdict(dict)
    for column in _columns(table):
        ran = {method: own[column] for method, own in table.items() if column in own}
        common = set.intersection(*map(set, ran.values()))
        if common and any(len(rows) > len(common) for rows in ran.values()):
            for method, rows in ran.items():
                shared[method][column] = {key: row for key, row in rows.items() if key in common}
    return shared


def _repeats(column: str) -> int | None:
    found = re.search(r"\brepeat:?(\d+)$", column)
    return int(found[1]) if found else None


def _plot_scores(table: Table, path: Path) -> bool:
    from matplotlib.figure import Figure

    columns, summaries = [column for column in _columns(table) if _repeats(column) is None], _summaries(table)
    if not columns:
        return False
    figure = Figure((3 + 2.2 * len(columns), 1.2 + 0.35 * len(table)), layout="constrained")
    for axes, column in zip(figure.subplots(1, len(columns), sharey=True, squeeze=False)[0], columns):
        for position, own in enumerate(summaries.values()):
            if one := own.get(column):
                axes.barh(position, one["score"], color=f"C{position}")
                axes.plot(one["interval"], [position] * 2, color="black")
        axes.set(xlim=(0, 100), ylim=(len(table) - 0.4, -0.6), title=column, xlabel="Score")
        axes.set_yticks(range(len(table)), list(table))
    figure.savefig(path, dpi=110)
    return True


def _plot_repeats(table: Table, path: Path) -> bool:
    from matplotlib.figure import Figure

    columns = {column: extra for column in _columns(table) if (extra := _repeats(column)) is not None}
    if len(set(columns.values())) < 2:
        return False
    figure = Figure((10, 3.8), layout="constrained")
    scores, counts = figure.subplots(1, 2)
    truths = {}
    for number, (method, own) in enumerate(_summaries(table).items()):
        ran = [(extra, own[column]) for column, extra in columns.items() if column in own]
        truths |= {extra: one["mean_truth"] for extra, one in ran}
        style = {"color": f"C{number}", "marker": "o", "linewidth": 3 if method == "agent" else 1.3, "label": method}
        for axes, key in ((scores, "score"), (counts, "mean_prediction")):
            if ran:
                axes.plot([extra for extra, _ in ran], [one[key] for _, one in ran], **style)
    counts.plot(list(truths), list(truths.values()), "k--", label="truth")
    for axes, label in ((scores, "MRA"), (counts, "Mean predicted count")):
        axes.set(xlabel="Extra copies of the video", ylabel=label, xticks=sorted(truths))
        axes.spines[["top", "right"]].set_visible(False)
    scores.set_ylim(-3, 100)
    figure.legend(*counts.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
    return True
