"""A real server, on a free port of this machine."""

import contextlib
import dataclasses
import http.client
import json
import os
import re
import subprocess
import sys
from pathlib import Path

SVM = Path(__file__).parent / "stored/format_1/svm"
BAYES = SVM.with_name("nb")  # A process starts sooner with it, since its cleaning needs no NLTK.
ATTRIBUTES = "--attributes=TOXICITY=hateful+offensive,IDENTITY_ATTACK=hateful,INSULT=offensive"
LITE = [sys.executable, "-c", "from offenselab_lite.cli.main import main; main()"]


@dataclasses.dataclass
class Server:
    process: subprocess.Popen
    port: int

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    def call(self, path, body=None, method=None, **headers):
        """The status, the JSON or text, and the headers."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as link:
            link.request(method or ("GET" if body is None else "POST"), path, content, named)
            response = link.getresponse()
            text = response.read().decode()
        is_json = "json" in response.headers["Content-Type"]
        return response.status, json.loads(text) if is_json else text, response.headers


@contextlib.contextmanager
def serving(*arguments, keys="", command=(*LITE, "serve"), cwd=None):
    environment = os.environ | {"OFFENSELAB_API_KEYS": keys}
    words = [*command, "--port=0", *map(str, arguments)]
    with subprocess.Popen(
        words, stderr=subprocess.PIPE, text=True, env=environment, cwd=cwd
    ) as process:
        try:
            lines = []
            while not (found := re.search(r"^Serving .*:(\d+),", "".join(lines), re.MULTILINE)):
                lines.append(process.stderr.readline())
                assert lines[-1], "".join(lines)
            yield Server(process, int(found[1]))
        finally:
            process.terminate()
