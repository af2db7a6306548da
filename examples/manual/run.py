"""Runs a page's examples as a reader would, in a stand-in for a built checkout.

A shell command is run if it calls localmass without a server, or only sets up files.
Any other may install, deploy or take minutes. Python is run unless it names a deployed
server. What needs CmdStan is run only on request.
"""

import contextlib
import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from network.train import save_safetensors

from manual.pages import ROOT, Block, Quote, blocks, commands

_END_OF_BLOCK = "--- end of block ---\n"

Outputs = list[tuple[Quote, str]]


def needs_stan(code: str) -> bool:
    return ".stan" in code or "$schools" in code


def is_run(words: list[str], with_stan: bool = False) -> bool:
    if len(words) == 1 and "=" in words[0]:
        return True
    if needs_stan(" ".join(words)) and not with_stan:
        return False
    local = ("localmass", "echo", "cd", "cp", "mkdir")
    return Path(words[0]).name in local and "--server" not in words


def _lay_out(folder: Path) -> None:
    """Copies the examples, and invents the files that pages take a reader to have."""
    ignored = shutil.ignore_patterns("node_modules", "__pycache__")
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=ignored)
    program = shutil.which("localmass")
    if program is None:
        raise FileNotFoundError("localmass is not on PATH; use examples/python")
    (folder / "build").mkdir()
    (folder / "build/bin").symlink_to(Path(program).resolve().parent)
    random = np.random.default_rng(1)
    for name in ("nuts_1.csv", "nuts_2.csv", "advi.csv"):
        draws = random.normal(size=(500, 2))
        np.savetxt(folder / name, draws, delimiter=",", header="mu,tau", comments="")
    tensors = {f"layer1.w.{part}": random.normal(size=(3, 4)) for part in ("mu", "rho")}
    save_safetensors(folder / "net.safetensors", tensors)


@contextlib.contextmanager
def _stand_in_checkout() -> Iterator[None]:
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        _lay_out(Path(folder))
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def _run_shell(shell_blocks: list[Block], with_stan: bool) -> Outputs:
    """Runs all blocks in one shell, and moves to the folder in which that ends."""
    script = "trap 'echo \"FAILED: $BASH_COMMAND\"' ERR\n"
    for block in shell_blocks:
        script += "".join(
            text for text, words in commands(block) if is_run(words, with_stan)
        )
        script += f"printf %s '{_END_OF_BLOCK}'\n"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script + "pwd"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    *printed, last = done.stdout.split(_END_OF_BLOCK)
    if done.returncode != 0:
        raise RuntimeError(last)
    os.chdir(last.strip())
    return [
        (block.quote, output)
        for block, output in zip(shell_blocks, printed, strict=True)
        if block.quote and all(is_run(words, with_stan) for _, words in commands(block))
    ]


def _run_python(python_blocks: list[Block], name: str, with_stan: bool) -> Outputs:
    outputs = []
    names: dict[str, object] = {}
    for block in python_blocks:
        code = compile(block.code, name, "exec")
        if "dns:///" in block.code or (needs_stan(block.code) and not with_stan):
            continue
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, names)
        if block.quote:
            outputs.append((block.quote, printed.getvalue()))
    return outputs


def run_page(page: Path, with_stan: bool = False) -> Outputs:
    """Returns each quote with what was printed. Python finds the shell's files."""
    shell, python = blocks(page, "sh"), blocks(page, "python")
    with _stand_in_checkout():
        return _run_shell(shell, with_stan) + _run_python(python, page.name, with_stan)
