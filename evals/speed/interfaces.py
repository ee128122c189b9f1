"""The same work through the command line, Python, the viewer and the harness."""

import subprocess
import sys
from functools import partial

import httpx2

from ...agent.agent import Agent
from ...agent.viewer.server import serving
from .stopwatch import Row
from .watching import COUNT, Race

QUESTIONS = "How many chairs are there?", "Where is the table?", "What changed?"
ENTRY = "import sys; from hippocam.agent.cli.main import main; sys.exit(main())"


def interface_rows(race: Race, device: str) -> list[Row]:
    timed, memory = race.stopwatch, race.memory

    def command(*arguments: object) -> None:
        subprocess.run([sys.executable, "-P", "-c", ENTRY, *map(str, arguments)], check=True, capture_output=True)

    watching = "watch", race.video, "--device", device, "--memory"
    rows: list[Row] = [
        ("`hippocam --help`", timed(partial(command, "--help"))),
        ("`hippocam objects`", timed(partial(command, "objects", memory))),
        ("`hippocam ask`, a count", timed(partial(command, "ask", memory, QUESTIONS[0]))),
        ("`hippocam watch`", timed(lambda: command(*watching, race.new_path()))),
        ("Python, watching", race.new_rooms_s),
        ("Harness, watching and a count", race.method_s(race.method("agent", COUNT), race.video, COUNT)),
    ]
    with Agent(memory, models=race.models) as agent, serving(agent, 0) as address:
        with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
            rows.append(("Viewer, the overview", timed(lambda: client.get("api/overview").raise_for_status())))
            body = {"question": QUESTIONS[0]}
            rows.append(("Viewer, a count", timed(lambda: client.post("api/ask", json=body).raise_for_status())))
        return rows + [(f"Python, {question}", timed(partial(agent.ask, question))) for question in QUESTIONS]
