"""Uses a holdto pack as an environment. Start `holdto view`, and give this its URL:

    python3 trainer.py 'http://127.0.0.1:4300/#token=...' support-desk
"""

import json
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

# Without this, a proxy that the environment names would be sent the token.
DIRECT = build_opener(ProxyHandler({}))


class Trial:
    """One episode. After the reset it holds only its own token, which opens nothing else."""

    def __init__(self, url, pack, seed=0):
        origin, self.token = url.split("/#token=")
        self.path = f"{origin}/api/v1/trials"
        begun = self._post("", {"pack": pack, "seed": seed})
        self.path, self.token = f"{self.path}/{begun['id']}", begun["token"]
        self._enter(begun)

    def _enter(self, session):
        self.instruction, self.tools = session["instruction"], session["tools"]
        self.is_last = session["session"] == session["sessions"]

    def _post(self, verb, body):
        request = Request(self.path + verb, json.dumps(body).encode(), {"Authorization": f"Bearer {self.token}"})
        try:
            with DIRECT.open(request) as response:
                return json.load(response)
        except HTTPError as error:
            raise RuntimeError(json.load(error)["error"]) from None

    def step(self, tool, arguments):
        return self._post("/step", {"tool": tool, "input": arguments})["text"]

    def next(self):
        """Begins the pack's next session. False if it has no more."""
        if self.is_last:
            return False
        self._enter(self._post("/next", {}))
        return True

    def close(self):
        """The reward. None is a failure on holdto's side: leave that episode out."""
        return self._post("/close", {})["reward"]


def policy(instruction, tools, observations):
    """Your model goes here. This one looks at the first screen, and stops."""
    return None if observations else ("screen_open", {"path": "/"})


if __name__ == "__main__":
    trial = Trial(*sys.argv[1:3])
    while True:
        observations = []
        while action := policy(trial.instruction, trial.tools, observations):
            observations.append(trial.step(*action))
            print(observations[-1])
        if not trial.next():
            break
    print("reward", trial.close())
