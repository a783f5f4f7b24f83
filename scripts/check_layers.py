#!/usr/bin/env python3
"""Checks that each folder includes only the folders before it, and that none holds too much of the C++.

The order is the list `layers` in CMakeLists.txt. Usage: check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LARGEST_SHARE = 0.3


def layers_of(root: Path) -> list[str]:
    names: str = re.findall(r"set\(layers ([^)]+)\)", (root / "CMakeLists.txt").read_text(encoding="utf-8"))[0]
    return names.split()


def sources_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.[ch]pp") if not path.is_symlink())


def owner_of(included: str, source: Path, root: Path) -> str | None:
    """The folder of the project that holds an included file, if one does."""
    for folder in source.parent, root, *root.glob("*/include"):
        if (folder / included).is_file():
            return (folder / included).resolve().relative_to(root).parts[0]
    return None


def wrong_includes(root: Path, layers: list[str]) -> Iterator[str]:
    for place, layer in enumerate(layers):
        for source in sources_in(root / layer):
            for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
                included = re.match(r'\s*#\s*include\s*["<]([^">]+)', line)
                owner = owner_of(included[1], source, root) if included else None
                if owner is not None and owner not in layers[:place + 1]:
                    yield f"{source.relative_to(root)}:{number}: {layer} must not include {owner}, a later folder"


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parent.parent).resolve()
    layers = layers_of(root)
    faults = list(wrong_includes(root, layers))
    lines = {layer: sum(path.read_bytes().count(b"\n") for path in sources_in(root / layer)) for layer in layers}
    shares = {layer: count / sum(lines.values()) for layer, count in lines.items()}
    faults += [f"{layer} holds {share:.0%} of the C++; split it" for layer, share in shares.items()
               if share > LARGEST_SHARE]
    print("\n".join(faults) or "The layers hold: " + ", ".join(f"{name} {part:.0%}" for name, part in shares.items()))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
