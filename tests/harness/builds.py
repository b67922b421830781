"""tests/drivers/build: hashing and building, without a swarm."""

import json

from harness.berth import Berth
from harness.manager import DRIVERS


class BuildDriver(Berth):
    program = DRIVERS / "build"

    def stack(self, builds, **others):
        """Writes a stack file that has a service for each of `builds`."""
        services = {key: {"build": build} for key, build in builds.items()}
        self.write("compose.yml", {"services": services, **others})

    def ask(self, *arguments, **options):
        """Also has the output of the builds, as "output"."""
        words = [json.dumps(word) if isinstance(word, dict) else word for word in arguments]
        result = self.run(*words, **options)
        return {**json.loads(result.stdout), "output": result.stderr}

    def recipes(self, given=None, **options):
        return self.ask("recipes", given or {}, **options)["recipes"]

    def problems(self, *arguments, **options):
        found = self.ask(*(arguments or ["recipes"]), status=1, **options)["problems"]
        return [f"{problem.get('position', '')}: {problem['message']}" for problem in found]
