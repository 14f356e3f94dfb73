"""A disk under PostgreSQL that a test can fill."""

import errno
import shutil
import subprocess

_DISK_BYTES = 160 << 20

_REFUSE_ROWS = """
    create function public.refuse() returns trigger language plpgsql as
        $$ begin raise disk_full using message = 'could not extend file: No space left on device'; end $$;
    create trigger disk_is_full before insert on siding._messages execute function public.refuse();
"""


class SmallDisk:
    """Moves the server of `own_db` to a small tmpfs. Where mounting is not permitted, a trigger raises the
    error of a full disk instead, which tries Siding's side but not PostgreSQL's."""

    def __init__(self, database):
        self._database = database
        server = database.server
        self._folder = server.folder / "disk"
        self._folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "tmpfs", self._folder]
        self.is_real = subprocess.run(mount, capture_output=True).returncode == 0
        if self.is_real:
            server.stop()
            subprocess.run(["mv", server.data, self._folder], check=True)
            server.data = self._folder / server.data.name
            server.start()

    def fill(self):
        if not self.is_real:
            self._database.execute(_REFUSE_ROWS)
            return
        try:
            with (
                open("/dev/zero", "rb") as zeros,
                open(self._folder / "ballast", "wb", buffering=0) as ballast,
            ):
                shutil.copyfileobj(zeros, ballast)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise

    def make_room(self):
        if not self.is_real:
            self._database.execute("drop function public.refuse cascade")
            return
        (self._folder / "ballast").unlink()
        if self._database.server.child.status is not None:
            self._database.server.start()

    def close(self):
        if self.is_real:
            self._database.server.kill()
            subprocess.run(["umount", "--lazy", self._folder], check=True)
