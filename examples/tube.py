"""A design study: the lightest composite tube that meets a stress and a temperature limit.

What is known beforehand is declared, so no simulation runs on an impossible design: the wall has a
minimum thickness, the three fractions sum to 1, and only liquid cooling has a flow rate.

    python examples/tube.py
"""

import math
from typing import Any

import tunad
from tunad.distributions import CategoricalDistribution, FloatDistribution

BENDING_MOMENT = 400_000  # N mm
DENSITIES = {"resin": 1.2, "fibre": 1.8, "filler": 0.7}  # g/cm³


def simulate(design: dict[str, Any]) -> tuple[float, dict[str, float]]:
    """Return the mass in kg per metre, and the stress in MPa and temperature in °C."""
    inner, outer, flow = design["inner"], design["outer"], design.get("flow", 0.0)
    density = sum(design[name] * value for name, value in DENSITIES.items())
    cooler_mass = 0.05 + 0.02 * flow if design["cooling"] == "liquid" else 0.15
    mass = math.pi / 4 * (outer**2 - inner**2) * density / 1000 + cooler_mass
    section_modulus = math.pi / 32 * (outer**4 - inner**4) / outer
    stress = BENDING_MOMENT / section_modulus / (0.4 + design["fibre"] - 0.5 * design["filler"])
    conductance = 0.6 * flow**0.8 if design["cooling"] == "liquid" else outer / 50
    return mass, {"stress": stress, "temperature": 20 + 55 / conductance}


def run_study() -> tunad.Study:
    study = tunad.create_study(
        sampler=tunad.samplers.TPESampler(seed=0),
        search_space={
            "inner": FloatDistribution(10, 60),
            "outer": FloatDistribution(15, 60),
            "resin": FloatDistribution(0.3, 1),
            "fibre": FloatDistribution(0, 0.65),
            "filler": FloatDistribution(0, 0.3),
            "cooling": CategoricalDistribution(["fins", "liquid"]),
            "flow": FloatDistribution(0.1, 10, log=True),
        },
        parameter_constraints=["inner + 2 <= outer", "resin + fibre + filler == 1"],
        conditions={"flow": {"cooling": ["liquid"]}},
        constraints={"stress": {"max": 150}, "temperature": {"max": 80}},
    )
    for _ in range(80):
        trial = study.ask()
        mass, measurements = simulate(trial.params)
        study.tell(trial, mass, constraints=measurements)
    return study


if __name__ == "__main__":
    best = run_study().best_trial
    print(f"{best.value:.3f} kg/m with {best.params}\n{best.constraints}")
