"""A study in memory is only a cache: evicting it, or sharing the study, changes no proposal."""

import itertools
import pickle
import random

import pytest

from tests.harness.api import Api, build_float_space, decode_params, encode_params, encode_value
from tunad.v1 import tunad_pb2 as pb

SAMPLERS = {
    "tpe": ({"tpe": {}}, 1),
    "tpe-multi": ({"tpe": {}}, 2),
    "nsga2": ({"nsga2": {"population_size": 6}}, 2),
}
KIND = {
    "params": [{"name": "kind", "categorical": {"choices": [encode_value("a"), encode_value("b")]}}]
}


def run_scenario(api, sampler, objective_count):
    """Conditional parameters, concurrent trials, pruning, crashes, a queued point, an exclusion."""
    rng, observations, running_trials = random.Random(0), [], []
    pruner = {"successive_halving": {"min_resource": 1, "reduction_factor": 2}}
    study = api.create_study(
        name="run_scenario",
        space={},
        objectives=[{}] * objective_count,
        sampler={"seed": 7, **sampler},
        pruner=pruner if objective_count == 1 else {},
    )
    for iteration in range(45):
        if iteration == 15:
            api.AddTrials(study_id=study, trials=[{"fixed_params": encode_params(x=0.5)}])
        if iteration == 25:
            api.UpdateTrial(update={"trial_id": api.list_trials(study)[0].id}, excluded=True)
        running_trials.append(api.ask(study))
        if len(running_trials) < 3:
            continue
        trial = running_trials.pop(rng.randrange(3) if iteration > 5 else 0)
        update = {"trial_id": trial.id}
        kind = decode_params(api.Suggest(update=update, space=KIND).params)["kind"]
        point = decode_params(api.Suggest(update=update, space=build_float_space("x", kind)).params)
        scores = [(point["x"] - 0.3) ** 2 + point[kind], 1 - point["x"]][:objective_count]
        prune = api.Report(
            update=update | {"reports": [{"step": 1, "values": scores}]}
        ).should_prune
        final_fields = {"space": {}, "constraints": {"c": 0.1 - point["x"], "b": point[kind] - 0.9}}
        if prune and rng.random() < 0.3:
            api.tell(trial, state=pb.TRIAL_STATE_PRUNED, **final_fields)
        elif point["x"] > 0.9:
            api.tell(trial, state=pb.TRIAL_STATE_FAILED, **final_fields)
        else:
            api.tell(trial, *scores, **final_fields)
        observations.append((trial.number, point, prune, api.get_best_numbers(study)))
    return observations


@pytest.mark.parametrize("name", SAMPLERS)
def test_cache_eviction_changes_no_proposal(database_url, embed, name):
    embedded = embed(database_url)

    def call_after_eviction(method, request):
        embedded.service.executors.clear()
        return embedded.call(method, request)

    assert run_scenario(Api(call_after_eviction), *SAMPLERS[name]) == run_scenario(
        Api(embed(None).call), *SAMPLERS[name]
    )


def test_alternating_writers_change_no_proposal(database_url, embed):
    rng, writers = random.Random(1), [embed(database_url), embed(database_url)]
    bursts = (writer for writer in itertools.cycle(writers) for _ in range(rng.randint(1, 30)))
    shared = Api(lambda method, request: next(bursts).call(method, request))
    assert run_scenario(shared, *SAMPLERS["tpe"]) == run_scenario(
        Api(embed(None).call), *SAMPLERS["tpe"]
    )


def test_killing_the_server_changes_no_proposal(database_url, embed, start_server):
    server, calls = start_server(database_url), itertools.count(1)
    current = [Api.connect(server.address)]

    def call(method, request):
        if next(calls) % 110 == 0:
            server.kill()
            server.start()
            current[0] = Api.connect(server.address)
        return current[0].call(method, request)

    assert run_scenario(Api(call), *SAMPLERS["tpe"]) == run_scenario(
        Api(embed(None).call), *SAMPLERS["tpe"]
    )


def test_pickling_an_in_memory_service_changes_no_proposal(embed):
    current = [embed(None)]

    def call(method, request):
        current[0] = pickle.loads(pickle.dumps(current[0]))
        return current[0].call(method, request)

    assert run_scenario(Api(call), *SAMPLERS["nsga2"]) == run_scenario(
        Api(embed(None).call), *SAMPLERS["nsga2"]
    )
