"""Someone who types the examples into a folder of their own, with every model on loopback."""

import os
import re
import shlex

from tests.docs import shell
from tests.docs.pages import Command, commands

NOT_RUN = {
    r"^chesseval (view|coach serve)": "it serves until Ctrl-C",
    r"^chesseval coach train": "it trains a real model for minutes",
    r"tuned=carlsen": "it needs that training's adapter",
    r"^chesseval retro verify$": "tests/retro verifies the same certificates",
    r"--tx \S*ssh=": "it needs other machines",
}
"""These must still pass the command's parser."""

NARROWED = {
    r"^chesseval generate": "--only check_detection --per-type 1 --games 1 --nodes 1000",
    r"^chesseval run advice --limit 40": "--limit 3",
    r"^chesseval run retro(gen|chessbench)": "--limit 2",
    r"^chesseval retro generate": "--count 1 --tier 1",
    r"^chesseval run tutor": "-k off_topic",  # The other questions load the embedding model.
    r"--adaptive 50": "--adaptive 12",
    r"--round-robin": "--max-plies 300 --tries 1 --on-illegal forfeit",
    r"--chesscom ": "--chesscom-url {url}/pub",
}

DEFAULTS = """\
[pytest]
chess_sample = 1
chess_games = 1
chess_max_plies = 4
chess_tries = 1
chess_analysis_depth = 1
"""
_OWN_ADDRESS = r"(^|[/=])(compat|openrouter|vercel|ollama|vllm|llamacpp)/"


class Reader:
    def __init__(self, folder, server):
        self.folder, self.server = folder / "project", server
        self.log = folder / "log.txt"
        self.stand_ins = {"SPEC": server.spec("anthropic"), "OTHER_SPEC": server.spec("openai")}
        """What to type for a word that only stands for something."""
        self.names = {}
        """What a Python example takes as given."""
        self.env = os.environ | _environment(folder, server.url)
        self.write("pytest.ini", DEFAULTS)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def shell(self, script):
        return "".join(map(self.follow, commands(script)))

    def follow(self, example):
        """Run an example, hold it to its exit code, and return what it printed."""
        if isinstance(example, Command):
            return self._run(example)
        self.write(example.name, example.source)
        if example.name.startswith("test_"):
            return self.shell(f"pytest {example.name} --chess-model SPEC")
        return self._run(Command(["python", example.name]))

    def _run(self, command):
        words = [typed for word in command.words for typed in self._expand(word)]
        for pattern, more in NARROWED.items():
            if re.search(pattern, str(command)):
                words += shlex.split(more.format(url=self.server.url))
        parse_only = any(re.search(pattern, str(command)) for pattern in NOT_RUN)
        self.log.write_text("")
        code = shell.run(
            words, self.folder, self.env, self.log, parse_only=parse_only, names=self.names
        )
        out = self.log.read_text("utf-8")
        print(f"$ {shlex.join(words)}\n{out}")
        assert not re.search("Traceback|INTERNALERROR|fenced off", out), f"{command}\n{out}"
        assert code == (0 if parse_only else command.code), f"{command}\n{out}"
        return out

    def _expand(self, word):
        if word in self.stand_ins:
            return [self.stand_ins[word]]
        matches = sorted(self.folder.glob(word)) if "*" in word else []
        return list(map(str, matches)) or [self._on_loopback(word)]

    def _on_loopback(self, word):
        """The makers' own providers follow the environment. Others are told in their specs."""
        url = self.server.url
        word = re.sub(r"^coach(?=,)", "coach/hf/default", word)
        word = re.sub(r"(^|/)hf/", r"\1llamacpp/", word)
        word = re.sub(r",(wikipedia|tavily)=(?!off)[^,]*", rf",\1={url}", word)
        word = re.sub(r",base_url=[^,]*", "", word)
        return f"{word},base_url={url}/v1" if re.search(_OWN_ADDRESS, word) else word


def _environment(folder, url):
    keys = ["ANTHROPIC", "OPENAI", "GOOGLE", "OPENROUTER", "AI_GATEWAY", "TAVILY"]
    return {f"{name}_API_KEY": "sk-toy-0123456789" for name in keys} | {
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        "EXAMPLE_PORT": url.rpartition(":")[2],
        "HF_HUB_OFFLINE": "1",
        "no_proxy": "*",
        "XDG_CACHE_HOME": str(folder / "cache"),
        "XDG_DATA_HOME": str(folder / "data"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        # A reader has neither plugin. One is slow to load, and the other opens a socket.
        "PYTEST_ADDOPTS": "-p no:hypothesispytest -p no:rerunfailures",
        "PYTEST_XDIST_AUTO_NUM_WORKERS": "1",
    }
