"""The families of folders of clip art, by each linkage of the SVG clustering paper.

python -m benchmarks.clip_art FOLDER...
"""

import sys
from pathlib import Path

from retrieval.catalogue.folder import catalogue_folder

if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        for linkage in ("average", "single", "complete"):
            found = catalogue_folder(folder, None, linkage, None)
            print(
                f"{folder.name}, {linkage}: {len(found.shapes)} shapes, {found.open_paths} open paths, "
                f"cophenetic {found.cophenetic:.3f}, {len(found.outliers)} outliers, "
                f"{len(found.clusters)} families of {[family.size for family in found.clusters]}"
            )
