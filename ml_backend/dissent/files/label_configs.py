"""The ready label configs and the plugin, which ship with Dissent."""

import shutil
from pathlib import Path

from dissent.errors import DissentError
from dissent.files.output import check_folder, replacing


def _shipped(name: str) -> Path:
    """Return a folder that is inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name


def ready_config(name: str) -> str:
    """Return one of the label configs."""
    return (_shipped("label_configs") / f"{name}.xml").read_text(encoding="utf-8")


def copy_shipped(out: Path) -> list[Path]:
    """Copy both folders into another. Earlier copies, which may have been edited, are kept."""
    check_folder(out)
    folders = [out / name for name in ("label_configs", "plugin")]
    if taken := next((folder for folder in folders if folder.exists()), None):
        raise DissentError(f"{taken} exists. Choose another --out.")
    for folder in folders:
        with replacing(folder) as draft:
            shutil.copytree(_shipped(folder.name), draft)
    return folders
