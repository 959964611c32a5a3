"""Spanloop installed outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest

from tests.services import need, wait_for

ROOT = Path(__file__).parent.parent
SHIPPED = ["spanloop", "server", "worker", "templates", "static", "migrations"]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_is_whole_and_serves(installation, tmp_path, source):
    clone, environment = tmp_path / "clone", tmp_path / "environment"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = {
        path.relative_to(clone).as_posix().removeprefix("spanloop/")
        for path in clone.rglob("*")
        if path.is_file()
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", cwd=clone)
        (requirement,) = clone.glob("dist/*.whl")
    else:
        git = [need("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            run(*git, *arguments, cwd=clone)
        requirement = f"git+{clone.as_uri()}"

    run(sys.executable, "-m", "venv", "--without-pip", environment)
    run(sys.executable, "-m", "pip", "--python", environment, "install", "--no-deps", requirement)
    (packages,) = environment.glob("lib/*/site-packages")
    assert {path.name for path in packages.iterdir() if path.suffix != ".dist-info"} == {"spanloop"}
    assert {name for name in files if not (packages / "spanloop" / name).is_file()} == set()

    # The dependencies are borrowed. A plain path does not run the editable install's hook.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "spanloop").mkdir()
    (tmp_path / "spanloop/__init__.py").write_text(
        "raise SystemExit('The working folder shadowed the package.')"
    )
    installation.command = [environment / "bin/spanloop"]
    installation.serve()
    with urllib.request.urlopen(f"{installation.url}/sign-in") as response:
        (static,) = re.findall(r'"(/static/\w+)/spanloop.css"', response.read().decode())
    for path in (f"{static}/spanloop.css", f"{static}/annotate/main.js"):
        with urllib.request.urlopen(installation.url + path) as response:
            assert response.read()
            assert "max-age=31536000" in response.headers["Cache-Control"]
    installation.import_records("p", [{"text": "One."}])
    token = installation.run("token", "admin").stdout.strip()
    wait_for(lambda: "No worker" not in str(installation.api(token, "/projects/p/progress")))
