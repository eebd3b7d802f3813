"""The ready label configs that ship with Dissent."""

from pathlib import Path


def ready_config(name: str) -> str:
    """Return one of them. They are inside an installed package, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    folder = package / "label_configs"
    if not folder.is_dir():
        folder = package.parents[1] / "label_configs"
    return (folder / f"{name}.xml").read_text(encoding="utf-8")
