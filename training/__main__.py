"""Make every weight that ships: `python -m training DATA`. docs/training.md says what goes in."""

import argparse
import os
import shutil
import time
from pathlib import Path

from retrieval.weights import WEIGHTS_VARIABLE, weights_folder

#: In order. Each learns from what the product does with the weights of those before it.
STEPS = ("roles", "lookup", "screens", "comparison", "score")
#: The labelled sets that the look-up is fitted to. The score is fitted to these and to the real ones.
SETS = ("schematics", "schematics-scan", "pid", "sesyd-scan")
#: Each step draws its pages from seeds of its own.
SEEDS_A_STEP = 10**6


def _fit_scores(weights: Path, seeds: range, data: Path, effort: float, held_out: Path | None) -> None:
    from training.fit_score import fit_score, gather_places
    from training.perceptrons import save_perceptron

    real, others = sorted(path.parent for path in data.glob("real/*/truth.json")), [data / name for name in SETS]
    drawn, places = gather_places(seeds, [*real, *others], effort)
    save_perceptron(
        weights / "score.json", fit_score(drawn, *([places[one] for one in sets] for sets in (real, others)))
    )
    for unseen in real if held_out else ():
        folder = Path(shutil.copytree(weights, f"{held_out}/{unseen.name}", dirs_exist_ok=True))
        seen = ([places[one] for one in sets if one != unseen] for sets in (real, others))
        save_perceptron(folder / "score.json", fit_score(drawn, *seen))


def run_step(step: str, weights: Path, data: Path, effort: float, held_out: Path | None) -> None:
    """Write the files of one step."""
    import torch  # here, since every worker process imports this module and needs no PyTorch

    from training.fit_comparison import draw_pairs, fit_comparison, fit_screens
    from training.fit_lookup import fit_lookup
    from training.fit_roles import fit_roles

    first = STEPS.index(step) * SEEDS_A_STEP
    seeds = range(first, first + SEEDS_A_STEP)
    torch.manual_seed(first)
    match step:
        case "roles":
            fit_roles(weights, seeds, effort)
        case "lookup":
            fit_lookup(weights, seeds, [data / name for name in SETS], effort)
        case "screens":
            fit_screens(weights, seeds, effort)
        case "comparison":
            fit_comparison(weights, draw_pairs(seeds, effort), effort)
        case "score":
            _fit_scores(weights, seeds, data, effort, held_out)


def main() -> None:
    """Run the steps."""
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds the labelled sets {', '.join(SETS)}, and more in real/")
    parser.add_argument("--out", type=Path, default=weights_folder(), help="default: where the product reads them")
    parser.add_argument("--held-out", type=Path, help="also write here, for each real set, weights that never saw it")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS, help="run only these")
    parser.add_argument("--effort", type=float, default=1.0, help="scales the drawn pages and the training steps")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ[WEIGHTS_VARIABLE] = str(arguments.out)
    for step in sorted(arguments.steps, key=STEPS.index):
        started = time.monotonic()
        run_step(step, arguments.out, arguments.data, arguments.effort, arguments.held_out)
        print(f"{step}: {(time.monotonic() - started) / 60:.1f} minutes", flush=True)


if __name__ == "__main__":
    main()
