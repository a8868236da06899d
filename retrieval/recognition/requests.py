"""Ask an index or a node about an image, sending along a folder of models from the user's machine."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from indexer.errors import ExampleError
from retrieval.query.example_files import ExampleSource, content_of
from retrieval.recognition.folder import list_models, skipped_for
from retrieval.recognition.library import Naming, Relative
from retrieval.recognition.methods import Ranking
from retrieval.recognition.operations import recognize, similar, worded
from retrieval.uploads import Region, Upload, portable

#: `Client.run`.
Run = Callable[..., Any]


def _ask(run: Run, operation: Callable[..., Any], folder: str | os.PathLike[str], **arguments: Any) -> Any:
    """Each model that is of no use becomes a Python warning."""
    (files, skipped), models = list_models(Path(folder)), []
    for name, path in files:
        try:
            models.append(Upload(name, content_of(path)))
        except ExampleError as error:
            skipped.append(skipped_for(name, error))
    answer = run(operation, library=models, **arguments)
    for warning in [*worded(skipped), *answer.warnings]:
        warnings.warn(warning, stacklevel=4)
    return answer


def ask_name(run: Run, folder: str | os.PathLike[str], image: ExampleSource | Region) -> Naming:
    """Return what an image shows."""
    naming: Naming = _ask(run, recognize, folder, image=portable(image)).naming
    return naming


def ask_relatives(
    run: Run, folder: str | os.PathLike[str], image: ExampleSource | Region, ranking: dict[str, Any]
) -> list[Relative]:
    """Return the models that are most like an image."""
    return list(_ask(run, similar, folder, image=portable(image), ranking=Ranking(**ranking)).relatives)
