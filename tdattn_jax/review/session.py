"""The one copy of a folder's labels that every tab edits, and its way to the disk.

A change is in the journal before it is answered. A thread then rewrites the tables.
"""

import threading
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from tdattn_jax.review.folder import OWN_FOLDER, Folder
from tdattn_jax.review.journal import Journal
from tdattn_jax.review.state import Change, ClipState
from tdattn_jax.review.tables import ChangedOutside, Stamp, stamp_of
from tdattn_jax.system.errors import UserError

_UNDO_STEPS = 200
_RETRY_S = 2.0
"""After a failed write, as when a spreadsheet holds a table open."""


@dataclass
class OpenClip:
    state: ClipState
    revision: int = 0
    """The session's, when this clip last changed."""
    boxes_revision: int = 0
    undo: deque[Change] = field(default_factory=lambda: deque(maxlen=_UNDO_STEPS))
    redo: deque[Change] = field(default_factory=deque)


class Session:
    """Hold `lock` while reading its members. Its methods take the lock themselves."""

    def __init__(self, root: Path) -> None:
        self.root, self.lock = root, threading.Condition()
        self.generation = ""
        """New each time that the tables are read. An edit that saw another one is refused."""
        self.revision, self.saves = 0, 0
        self.unreadable = self.write_error = self.conflict = ""
        self._folder: Folder | None = None
        self._seen: dict[Path, Stamp] | None = None
        """The folder's files, when its tables last failed to be read."""
        self._clips: dict[str, OpenClip] = {}
        self._unsaved: dict[str, set[str]] = defaultdict(set)
        self._is_writing = self._is_closed = False
        self._journal = Journal(root / OWN_FOLDER / "journal.jsonl")
        self._claim = FileLock(root / OWN_FOLDER / "lock", timeout=0, thread_local=False)
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    @property
    def is_saved(self) -> bool:
        return not (self._unsaved or self._is_writing or self.conflict)

    @property
    def folder(self) -> Folder:
        if not self._folder:
            raise UserError(self.unreadable)
        return self._folder

    def refresh(self) -> None:
        """Reads the tables, at first and whenever another program has changed them."""
        with self.lock:
            if self._folder:
                tables = self._folder.tables.values()
                if self.is_saved and any(table.has_changed for table in tables):
                    self._read()
            elif self._seen != self._files():
                self._read()

    def clip(self, name: str) -> OpenClip:
        with self.lock:
            if name not in self._clips:
                self._clips[name] = OpenClip(self.folder.state(name))
            return self._clips[name]

    def edit(self, name: str, generation: str, make: Callable[[OpenClip], Change]) -> None:
        with self.lock:
            clip = self._editable(name, generation)
            change = make(clip)
            if change.parts:
                clip.undo.append(self._commit(name, change))
                clip.redo.clear()

    def undo(self, name: str, generation: str, redo: bool = False) -> None:
        with self.lock:
            clip = self._editable(name, generation)
            source, target = (clip.redo, clip.undo) if redo else (clip.undo, clip.redo)
            if source:
                target.append(self._commit(name, source[-1]))
                source.pop()

    def resolve(self, keep: bool) -> None:
        """Reads the tables anew, and then makes the unsaved changes to them or drops these."""
        with self.lock:
            if self.conflict:
                if not keep:
                    self._journal.clear()
                self._read(despite_conflict=True)

    def close(self) -> None:
        """What cannot be written now stays in the journal."""
        with self.lock:
            self._is_closed = True
            self.lock.notify_all()
        self._writer.join()
        self._claim.release()

    def _files(self) -> dict[Path, Stamp]:
        return {path: stamp_of(path) for path in self.root.glob("*")}

    def _read(self, despite_conflict: bool = False) -> None:
        self.generation, self._seen = uuid.uuid4().hex, self._files()
        self.write_error = self.conflict = ""
        self._folder, self.unreadable = None, "Reading its tables failed. The terminal says why."
        self._clips.clear()
        self._unsaved.clear()
        try:
            self._folder = Folder(self.root)
            if self._journal.path.exists() and self._try_claim():
                self._recover(despite_conflict)
            self.unreadable = ""
        except (UserError, OSError) as error:
            self._folder, self.unreadable = None, str(error)

    def _recover(self, despite_conflict: bool) -> None:
        folder = self.folder
        changes = [(name, each) for name, each in self._journal.changes() if name in folder.clips]
        tables = {table for name, each in changes for table in folder.tables_of(name, each.parts)}
        foreign = [n for n in sorted(tables) if not self._journal.knows(n, folder.stamps[n])]
        if foreign and not despite_conflict:
            self.conflict = f"{folder.tables[foreign[0]].path.name} was changed by another program."
            return
        for table in foreign:
            self._journal.expect(table, folder.stamps[table])
        for name, change in changes:
            self._apply(name, change)
        if not changes:
            self._journal.clear()

    def _try_claim(self) -> bool:
        try:
            return self._claim.is_locked or bool(self._claim.acquire())
        except Timeout:
            return False

    def _editable(self, name: str, generation: str) -> OpenClip:
        if not self._claim.is_locked:
            if not self._try_claim():
                raise UserError(
                    "Another 'tdattn review' is editing this folder. Use its page, or stop it."
                )
            if self._journal.path.exists():
                self._read()
        self.refresh()
        if self.conflict:
            raise UserError(f"{self.conflict} First choose what becomes of your unsaved changes.")
        if generation != self.generation:
            raise UserError(
                "Another program changed the tables, so they were read again. "
                "Your last action was not applied: look, and repeat it."
            )
        return self.clip(name)

    def _commit(self, name: str, change: Change) -> Change:
        """Returns the change that undoes it."""
        for table in self.folder.tables_of(name, change.parts):
            self.folder.tables[table].require_writable()
        inverse = change.inverse(self.clip(name).state)
        self._journal.add(name, change, self.folder.stamps)
        self._apply(name, change)
        return inverse

    def _apply(self, name: str, change: Change) -> None:
        clip = self.clip(name)
        clip.state = change.applied(clip.state)
        clip.revision = self.revision = self.revision + 1
        if change.parts.keys() & {"boxes", "people"}:
            clip.boxes_revision = self.revision
        self._unsaved[name] |= change.parts.keys()
        self.lock.notify_all()

    def _keep_writing(self) -> None:
        while True:
            with self.lock:
                self.lock.wait_for(lambda: self._is_closed or (self._unsaved and not self.conflict))
                if self.conflict or not self._unsaved:
                    return
                changed = {n: (self._clips[n].state, parts) for n, parts in self._unsaved.items()}
                self._unsaved, self._is_writing = defaultdict(set), True

            failure = None
            try:
                self.folder.write(changed, self._announce)
            except Exception as error:  # Whatever it is, the page must not go on saying "Saved".
                failure = error

            with self.lock:
                self._is_writing, self.write_error = False, ""
                if not failure:
                    self.saves += 1
                    if not self._unsaved:
                        self._journal.clear()
                    continue
                for name, (_, parts) in changed.items():
                    self._unsaved[name] |= parts
                if isinstance(failure, ChangedOutside):
                    self.conflict = str(failure)
                else:
                    self.write_error = str(failure)
                    if self._is_closed:
                        return
                    self.lock.wait(_RETRY_S)

    def _announce(self, table: str, stamp: Stamp) -> None:
        with self.lock:
            self._journal.expect(table, stamp)
