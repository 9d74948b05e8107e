"""Model queries on a large study, over gRPC."""

import contextlib
import io
import tempfile
import threading
from pathlib import Path

import tunad
import tunad.cli

from .features import create_populated_study, measure_seconds
from .systems import create_storage


def measure_model_queries(trial_count: int) -> dict[str, float]:
    """Each query follows a new result, so it fits its own models."""
    with create_storage("server") as url, tempfile.TemporaryDirectory() as directory:
        study = create_populated_study("tunad", url, trial_count)
        template, running_trial = study.best_trial, study.ask()
        is_done, write_seconds = threading.Event(), []

        def write_repeatedly() -> None:
            while not is_done.wait(0.01):
                write_seconds.append(measure_seconds(lambda: running_trial.set_user_attr("n", 0)))

        writer = threading.Thread(target=write_repeatedly)
        writer.start()
        results = {}
        for name, query in {
            "predict": lambda: study.predict([template.params]),
            "importances": lambda: tunad.importance.get_param_importances(study),
            "recommend": study.recommend,
        }.items():
            study.add_trial(template)
            results[name] = measure_seconds(query)
        is_done.set()
        writer.join()
        path = Path(directory, "report.html")
        arguments = ["report", study.study_name, "--server", str(url), "-o", str(path)]
        with contextlib.redirect_stdout(io.StringIO()):
            results["report"] = measure_seconds(lambda: tunad.cli.main(arguments))
        return results | {"slowest write": max(write_seconds), "report size": path.stat().st_size}
