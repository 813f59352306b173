"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

PASSWORD = "s3cret-w0rd"


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if found is None:
        (pytest.fail if os.environ.get("METAKB_REQUIRE_ALL") else pytest.skip)("needs PostgreSQL")
    return Path(found).resolve().parent


class Server:
    def __init__(self, programs, port):
        self.programs = programs
        self.url = f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"

    def psql(self, *commands):
        """What psql prints for the commands, unaligned and without headings."""
        options = [part for command in commands for part in ("-c", command)]
        done = subprocess.run(
            [self.programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", *options, self.url],
            capture_output=True,
            env={**os.environ, "PGCLIENTENCODING": "UTF8"},
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()


@contextmanager
def running():
    programs = _programs()
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True)

        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)
        login = ["-U", "ann", "--pwfile", "password", "--auth", "scram-sha-256"]
        run("initdb", *login, "--encoding", "UTF8", "--no-locale", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -F -c unix_socket_directories="
        run("pg_ctl", "start", "--wait", "--log", "log", "-o", settings)
        try:
            yield Server(programs, port)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode", "immediate")
