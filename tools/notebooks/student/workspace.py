"""Update a student's directory without changing or deleting a file that the student has edited.

A manifest records what was written. A file is unedited if its fingerprint is one that was written,
so a missing manifest can only make more files count as edited.
"""

import hashlib
import json
from itertools import count
from pathlib import Path

MANIFEST_NAME = ".generated.json"
# The files of the versions that wrote no manifest.
RELEASED_MANIFEST_PATH = Path(__file__).with_name("released_fingerprints.json")


def compute_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def compute_fingerprint(content: bytes) -> str:
    """Hash what a student can type, so that running and saving a notebook is not an edit."""
    try:
        cells = json.loads(content)["cells"]
        sources = ["".join(cell["source"]) for cell in cells]
    except (ValueError, KeyError, TypeError):  # not a notebook
        return compute_hash(content)
    return compute_hash(json.dumps([source for source in sources if source]).encode())


class Workspace:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        try:
            manifest = json.loads((directory / MANIFEST_NAME).read_bytes())
        except (FileNotFoundError, ValueError):
            manifest = {"versions": {}, "fingerprints": {}}
        # By generated name: the hash of its last full text, and every fingerprint it has had.
        self.versions: dict[str, str] = manifest["versions"]
        self.fingerprints: dict[str, list[str]] = (
            json.loads(RELEASED_MANIFEST_PATH.read_bytes()) | manifest["fingerprints"]
        )

    def is_edited(self, path: Path, name: str) -> bool:
        """Return whether `path` exists and is no generated version of file `name`."""
        return (
            path.exists() and compute_fingerprint(path.read_bytes()) not in self.fingerprints[name]
        )

    def update_file(self, name: str, content: bytes) -> str | None:
        """Deliver `content` once, and return a report line if the student has a changed file."""
        path, version = self.directory / name, compute_hash(content)
        existed = path.exists()
        if existed and self.versions.get(name) == version:
            return None
        self.versions[name] = version
        fingerprints = self.fingerprints.setdefault(name, [])
        is_new_text = (fingerprint := compute_fingerprint(content)) not in fingerprints[-1:]
        if is_new_text:
            fingerprints.append(fingerprint)
        if not self.is_edited(path, name):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            return f"Updated {name}" if existed else None
        if not is_new_text:  # only the outputs differ, and running the notebook gives those
            return None
        stems = (f"{path.stem}.new" + (f"-{index}" if index > 1 else "") for index in count(1))
        copy_path = next(
            copy for copy in map(path.with_stem, stems) if not self.is_edited(copy, name)
        )
        copy_path.write_bytes(content)
        return f"Kept your edited {name}; the new version is {copy_path.name}"

    def retire_file(self, name: str, current_names: list[str]) -> str | None:
        """Delete `name`, which is no longer generated, unless it is edited."""
        path = self.directory / name
        if not path.exists():
            return None
        topic = name.partition("-")[2]
        successors = [other for other in current_names if other.partition("-")[2] == topic != ""]
        status = f"it is now {successors[0]}" if successors else "the book no longer has that file"
        if self.is_edited(path, name):
            if self.versions.get(name) == "retired":
                return None
            self.versions[name] = "retired"
            return f"Kept your edited {name}; {status}"
        path.unlink()
        return f"Removed {name}, which you had not edited; {status}"

    def save_manifest(self) -> None:
        manifest = {"versions": self.versions, "fingerprints": self.fingerprints}
        (self.directory / MANIFEST_NAME).write_text(json.dumps(manifest), encoding="utf-8")


def update_workspace(files: dict[str, str], directory: Path) -> list[str]:
    """Bring `directory` up to date with `files`, and return the lines of a report."""
    directory.mkdir(parents=True, exist_ok=True)
    workspace = Workspace(directory)
    added_names = [name for name in files if not (directory / name).exists()]
    lines = [workspace.update_file(name, text.encode()) for name, text in files.items()]
    retired_names = sorted(workspace.fingerprints.keys() - files.keys())
    lines += [workspace.retire_file(name, list(files)) for name in retired_names]
    workspace.save_manifest()
    if len(added_names) == len(files):
        lines.append(f"Added {len(files)} files")
    else:
        lines += [f"Added {name}" for name in added_names]
    return sorted(filter(None, lines))
