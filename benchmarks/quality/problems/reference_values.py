"""The stored values that normalise results, as `benchmarks.quality.references` computes them."""

import json
from pathlib import Path
from typing import Any

REFERENCE_VALUES_PATH = Path(__file__).with_name("reference_values.jsonl")


def load_reference_values(source: str) -> dict[str, dict[str, Any]]:
    """Return the records of `source` ("design" or a YAHPO scenario) by name, in file order."""
    records = map(json.loads, REFERENCE_VALUES_PATH.read_text().splitlines())
    return {record["name"]: record for record in records if record["source"] == source}
