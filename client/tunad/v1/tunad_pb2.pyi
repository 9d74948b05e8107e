from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StopReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STOP_REASON_UNSPECIFIED: _ClassVar[StopReason]
    STOP_REASON_MAX_TRIALS: _ClassVar[StopReason]
    STOP_REASON_GRID: _ClassVar[StopReason]
    STOP_REASON_STAGNATION: _ClassVar[StopReason]

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIRECTION_UNSPECIFIED: _ClassVar[Direction]
    DIRECTION_MINIMIZE: _ClassVar[Direction]
    DIRECTION_MAXIMIZE: _ClassVar[Direction]

class TrialState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRIAL_STATE_UNSPECIFIED: _ClassVar[TrialState]
    TRIAL_STATE_WAITING: _ClassVar[TrialState]
    TRIAL_STATE_RUNNING: _ClassVar[TrialState]
    TRIAL_STATE_COMPLETE: _ClassVar[TrialState]
    TRIAL_STATE_PRUNED: _ClassVar[TrialState]
    TRIAL_STATE_FAILED: _ClassVar[TrialState]

class Failure(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FAILURE_UNSPECIFIED: _ClassVar[Failure]
    FAILURE_ERROR: _ClassVar[Failure]
    FAILURE_INFEASIBLE: _ClassVar[Failure]
    FAILURE_INTERRUPTED: _ClassVar[Failure]
    FAILURE_LOST: _ClassVar[Failure]
    FAILURE_CANCELLED: _ClassVar[Failure]

class Late(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LATE_UNSPECIFIED: _ClassVar[Late]
    LATE_COMPLETED_RETRY: _ClassVar[Late]
    LATE_NEW_TRIAL: _ClassVar[Late]

class RecordOutcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    RECORD_OUTCOME_UNSPECIFIED: _ClassVar[RecordOutcome]
    RECORD_OUTCOME_FINISHED: _ClassVar[RecordOutcome]
    RECORD_OUTCOME_ADDED: _ClassVar[RecordOutcome]
    RECORD_OUTCOME_AMENDED: _ClassVar[RecordOutcome]
    RECORD_OUTCOME_UNCHANGED: _ClassVar[RecordOutcome]

class ModelStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODEL_STATUS_UNSPECIFIED: _ClassVar[ModelStatus]
    MODEL_STATUS_OK: _ClassVar[ModelStatus]
    MODEL_STATUS_TOO_FEW_TRIALS: _ClassVar[ModelStatus]
    MODEL_STATUS_NO_BETTER_THAN_CONSTANT: _ClassVar[ModelStatus]

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_INVALID: _ClassVar[Reason]
    REASON_LIMIT: _ClassVar[Reason]
    REASON_STUDY_NOT_FOUND: _ClassVar[Reason]
    REASON_TRIAL_NOT_FOUND: _ClassVar[Reason]
    REASON_STUDY_EXISTS: _ClassVar[Reason]
    REASON_STUDY_MISMATCH: _ClassVar[Reason]
    REASON_OPTUNA_STUDY: _ClassVar[Reason]
    REASON_TRIAL_FINISHED: _ClassVar[Reason]
    REASON_TRIAL_STATE: _ClassVar[Reason]
    REASON_BUSY: _ClassVar[Reason]
    REASON_STORAGE_UNAVAILABLE: _ClassVar[Reason]
    REASON_UNAUTHENTICATED: _ClassVar[Reason]
    REASON_INTERNAL: _ClassVar[Reason]
    REASON_PAUSED: _ClassVar[Reason]
STOP_REASON_UNSPECIFIED: StopReason
STOP_REASON_MAX_TRIALS: StopReason
STOP_REASON_GRID: StopReason
STOP_REASON_STAGNATION: StopReason
DIRECTION_UNSPECIFIED: Direction
DIRECTION_MINIMIZE: Direction
DIRECTION_MAXIMIZE: Direction
TRIAL_STATE_UNSPECIFIED: TrialState
TRIAL_STATE_WAITING: TrialState
TRIAL_STATE_RUNNING: TrialState
TRIAL_STATE_COMPLETE: TrialState
TRIAL_STATE_PRUNED: TrialState
TRIAL_STATE_FAILED: TrialState
FAILURE_UNSPECIFIED: Failure
FAILURE_ERROR: Failure
FAILURE_INFEASIBLE: Failure
FAILURE_INTERRUPTED: Failure
FAILURE_LOST: Failure
FAILURE_CANCELLED: Failure
LATE_UNSPECIFIED: Late
LATE_COMPLETED_RETRY: Late
LATE_NEW_TRIAL: Late
RECORD_OUTCOME_UNSPECIFIED: RecordOutcome
RECORD_OUTCOME_FINISHED: RecordOutcome
RECORD_OUTCOME_ADDED: RecordOutcome
RECORD_OUTCOME_AMENDED: RecordOutcome
RECORD_OUTCOME_UNCHANGED: RecordOutcome
MODEL_STATUS_UNSPECIFIED: ModelStatus
MODEL_STATUS_OK: ModelStatus
MODEL_STATUS_TOO_FEW_TRIALS: ModelStatus
MODEL_STATUS_NO_BETTER_THAN_CONSTANT: ModelStatus
REASON_UNSPECIFIED: Reason
REASON_INVALID: Reason
REASON_LIMIT: Reason
REASON_STUDY_NOT_FOUND: Reason
REASON_TRIAL_NOT_FOUND: Reason
REASON_STUDY_EXISTS: Reason
REASON_STUDY_MISMATCH: Reason
REASON_OPTUNA_STUDY: Reason
REASON_TRIAL_FINISHED: Reason
REASON_TRIAL_STATE: Reason
REASON_BUSY: Reason
REASON_STORAGE_UNAVAILABLE: Reason
REASON_UNAUTHENTICATED: Reason
REASON_INTERNAL: Reason
REASON_PAUSED: Reason

class Value(_message.Message):
    __slots__ = ("double_value", "int_value", "string_value", "bool_value", "null_value", "json_value")
    DOUBLE_VALUE_FIELD_NUMBER: _ClassVar[int]
    INT_VALUE_FIELD_NUMBER: _ClassVar[int]
    STRING_VALUE_FIELD_NUMBER: _ClassVar[int]
    BOOL_VALUE_FIELD_NUMBER: _ClassVar[int]
    NULL_VALUE_FIELD_NUMBER: _ClassVar[int]
    JSON_VALUE_FIELD_NUMBER: _ClassVar[int]
    double_value: float
    int_value: int
    string_value: str
    bool_value: bool
    null_value: bool
    json_value: str
    def __init__(self, double_value: _Optional[float] = ..., int_value: _Optional[int] = ..., string_value: _Optional[str] = ..., bool_value: bool = ..., null_value: bool = ..., json_value: _Optional[str] = ...) -> None: ...

class Space(_message.Message):
    __slots__ = ("params",)
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    params: _containers.RepeatedCompositeFieldContainer[Param]
    def __init__(self, params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ...) -> None: ...

class Param(_message.Message):
    __slots__ = ("name", "float_range", "int_range", "categorical")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FLOAT_RANGE_FIELD_NUMBER: _ClassVar[int]
    INT_RANGE_FIELD_NUMBER: _ClassVar[int]
    CATEGORICAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    float_range: FloatRange
    int_range: IntRange
    categorical: Categorical
    def __init__(self, name: _Optional[str] = ..., float_range: _Optional[_Union[FloatRange, _Mapping]] = ..., int_range: _Optional[_Union[IntRange, _Mapping]] = ..., categorical: _Optional[_Union[Categorical, _Mapping]] = ...) -> None: ...

class FloatRange(_message.Message):
    __slots__ = ("low", "high", "log", "step")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    low: float
    high: float
    log: bool
    step: float
    def __init__(self, low: _Optional[float] = ..., high: _Optional[float] = ..., log: bool = ..., step: _Optional[float] = ...) -> None: ...

class IntRange(_message.Message):
    __slots__ = ("low", "high", "log", "step")
    LOW_FIELD_NUMBER: _ClassVar[int]
    HIGH_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    low: int
    high: int
    log: bool
    step: int
    def __init__(self, low: _Optional[int] = ..., high: _Optional[int] = ..., log: bool = ..., step: _Optional[int] = ...) -> None: ...

class Categorical(_message.Message):
    __slots__ = ("choices",)
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    choices: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, choices: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class Study(_message.Message):
    __slots__ = ("id", "name", "objectives", "sampler", "pruner", "space", "constraint_names", "max_trials", "user_attrs_json", "system_attrs_json", "warm_start", "parameter_constraints", "conditions", "constraint_bounds", "constraint_add_times", "paused", "max_stagnation_trials", "replaced_params", "create_time", "revision", "progress")
    class ConstraintBoundsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Bounds
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Bounds, _Mapping]] = ...) -> None: ...
    class ConstraintAddTimesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVES_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_FIELD_NUMBER: _ClassVar[int]
    PRUNER_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_NAMES_FIELD_NUMBER: _ClassVar[int]
    MAX_TRIALS_FIELD_NUMBER: _ClassVar[int]
    USER_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    WARM_START_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_BOUNDS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_ADD_TIMES_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    MAX_STAGNATION_TRIALS_FIELD_NUMBER: _ClassVar[int]
    REPLACED_PARAMS_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    objectives: _containers.RepeatedCompositeFieldContainer[Objective]
    sampler: Sampler
    pruner: Pruner
    space: Space
    constraint_names: _containers.RepeatedScalarFieldContainer[str]
    max_trials: int
    user_attrs_json: str
    system_attrs_json: str
    warm_start: _containers.RepeatedScalarFieldContainer[str]
    parameter_constraints: _containers.RepeatedScalarFieldContainer[str]
    conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    constraint_bounds: _containers.MessageMap[str, Bounds]
    constraint_add_times: _containers.ScalarMap[str, int]
    paused: bool
    max_stagnation_trials: int
    replaced_params: _containers.RepeatedCompositeFieldContainer[Param]
    create_time: int
    revision: int
    progress: Progress
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., objectives: _Optional[_Iterable[_Union[Objective, _Mapping]]] = ..., sampler: _Optional[_Union[Sampler, _Mapping]] = ..., pruner: _Optional[_Union[Pruner, _Mapping]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., constraint_names: _Optional[_Iterable[str]] = ..., max_trials: _Optional[int] = ..., user_attrs_json: _Optional[str] = ..., system_attrs_json: _Optional[str] = ..., warm_start: _Optional[_Iterable[str]] = ..., parameter_constraints: _Optional[_Iterable[str]] = ..., conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., constraint_bounds: _Optional[_Mapping[str, Bounds]] = ..., constraint_add_times: _Optional[_Mapping[str, int]] = ..., paused: bool = ..., max_stagnation_trials: _Optional[int] = ..., replaced_params: _Optional[_Iterable[_Union[Param, _Mapping]]] = ..., create_time: _Optional[int] = ..., revision: _Optional[int] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("param", "parent", "values")
    PARAM_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    param: str
    parent: str
    values: _containers.RepeatedCompositeFieldContainer[Value]
    def __init__(self, param: _Optional[str] = ..., parent: _Optional[str] = ..., values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...

class ParameterConstraintList(_message.Message):
    __slots__ = ("expressions",)
    EXPRESSIONS_FIELD_NUMBER: _ClassVar[int]
    expressions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, expressions: _Optional[_Iterable[str]] = ...) -> None: ...

class ConditionList(_message.Message):
    __slots__ = ("conditions",)
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    def __init__(self, conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ...) -> None: ...

class Bounds(_message.Message):
    __slots__ = ("min", "max", "equals", "tolerance")
    MIN_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    EQUALS_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    min: float
    max: float
    equals: float
    tolerance: float
    def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ..., equals: _Optional[float] = ..., tolerance: _Optional[float] = ...) -> None: ...

class Objective(_message.Message):
    __slots__ = ("name", "direction")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    name: str
    direction: Direction
    def __init__(self, name: _Optional[str] = ..., direction: _Optional[_Union[Direction, str]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("trials", "waiting", "running", "complete", "pruned", "failed", "lost", "feasible", "first_start_time", "best", "counted", "stagnation_trials", "stop_reason")
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    PRUNED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    FEASIBLE_FIELD_NUMBER: _ClassVar[int]
    FIRST_START_TIME_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    STAGNATION_TRIALS_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    trials: int
    waiting: int
    running: int
    complete: int
    pruned: int
    failed: int
    lost: int
    feasible: int
    first_start_time: int
    best: Best
    counted: int
    stagnation_trials: int
    stop_reason: StopReason
    def __init__(self, trials: _Optional[int] = ..., waiting: _Optional[int] = ..., running: _Optional[int] = ..., complete: _Optional[int] = ..., pruned: _Optional[int] = ..., failed: _Optional[int] = ..., lost: _Optional[int] = ..., feasible: _Optional[int] = ..., first_start_time: _Optional[int] = ..., best: _Optional[_Union[Best, _Mapping]] = ..., counted: _Optional[int] = ..., stagnation_trials: _Optional[int] = ..., stop_reason: _Optional[_Union[StopReason, str]] = ...) -> None: ...

class Best(_message.Message):
    __slots__ = ("number", "value")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    number: int
    value: float
    def __init__(self, number: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...

class Sampler(_message.Message):
    __slots__ = ("seed", "tpe", "nsga2", "random", "grid")
    class Tpe(_message.Message):
        __slots__ = ("published", "n_startup_trials", "n_ei_candidates", "prior_weight", "multivariate", "constant_liar")
        PUBLISHED_FIELD_NUMBER: _ClassVar[int]
        N_STARTUP_TRIALS_FIELD_NUMBER: _ClassVar[int]
        N_EI_CANDIDATES_FIELD_NUMBER: _ClassVar[int]
        PRIOR_WEIGHT_FIELD_NUMBER: _ClassVar[int]
        MULTIVARIATE_FIELD_NUMBER: _ClassVar[int]
        CONSTANT_LIAR_FIELD_NUMBER: _ClassVar[int]
        published: bool
        n_startup_trials: int
        n_ei_candidates: int
        prior_weight: float
        multivariate: bool
        constant_liar: bool
        def __init__(self, published: bool = ..., n_startup_trials: _Optional[int] = ..., n_ei_candidates: _Optional[int] = ..., prior_weight: _Optional[float] = ..., multivariate: bool = ..., constant_liar: bool = ...) -> None: ...
    class Nsga2(_message.Message):
        __slots__ = ("published", "population_size", "mutation_prob", "crossover_prob", "swapping_prob")
        PUBLISHED_FIELD_NUMBER: _ClassVar[int]
        POPULATION_SIZE_FIELD_NUMBER: _ClassVar[int]
        MUTATION_PROB_FIELD_NUMBER: _ClassVar[int]
        CROSSOVER_PROB_FIELD_NUMBER: _ClassVar[int]
        SWAPPING_PROB_FIELD_NUMBER: _ClassVar[int]
        published: bool
        population_size: int
        mutation_prob: float
        crossover_prob: float
        swapping_prob: float
        def __init__(self, published: bool = ..., population_size: _Optional[int] = ..., mutation_prob: _Optional[float] = ..., crossover_prob: _Optional[float] = ..., swapping_prob: _Optional[float] = ...) -> None: ...
    class Random(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Grid(_message.Message):
        __slots__ = ("axes",)
        class Axis(_message.Message):
            __slots__ = ("name", "values")
            NAME_FIELD_NUMBER: _ClassVar[int]
            VALUES_FIELD_NUMBER: _ClassVar[int]
            name: str
            values: _containers.RepeatedCompositeFieldContainer[Value]
            def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[_Union[Value, _Mapping]]] = ...) -> None: ...
        AXES_FIELD_NUMBER: _ClassVar[int]
        axes: _containers.RepeatedCompositeFieldContainer[Sampler.Grid.Axis]
        def __init__(self, axes: _Optional[_Iterable[_Union[Sampler.Grid.Axis, _Mapping]]] = ...) -> None: ...
    SEED_FIELD_NUMBER: _ClassVar[int]
    TPE_FIELD_NUMBER: _ClassVar[int]
    NSGA2_FIELD_NUMBER: _ClassVar[int]
    RANDOM_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    seed: int
    tpe: Sampler.Tpe
    nsga2: Sampler.Nsga2
    random: Sampler.Random
    grid: Sampler.Grid
    def __init__(self, seed: _Optional[int] = ..., tpe: _Optional[_Union[Sampler.Tpe, _Mapping]] = ..., nsga2: _Optional[_Union[Sampler.Nsga2, _Mapping]] = ..., random: _Optional[_Union[Sampler.Random, _Mapping]] = ..., grid: _Optional[_Union[Sampler.Grid, _Mapping]] = ...) -> None: ...

class Pruner(_message.Message):
    __slots__ = ("percentile", "successive_halving", "hyperband", "threshold", "patient", "dominance", "nop")
    class Percentile(_message.Message):
        __slots__ = ("percentile", "n_startup_trials", "n_warmup_steps", "interval_steps", "n_min_trials")
        PERCENTILE_FIELD_NUMBER: _ClassVar[int]
        N_STARTUP_TRIALS_FIELD_NUMBER: _ClassVar[int]
        N_WARMUP_STEPS_FIELD_NUMBER: _ClassVar[int]
        INTERVAL_STEPS_FIELD_NUMBER: _ClassVar[int]
        N_MIN_TRIALS_FIELD_NUMBER: _ClassVar[int]
        percentile: float
        n_startup_trials: int
        n_warmup_steps: int
        interval_steps: int
        n_min_trials: int
        def __init__(self, percentile: _Optional[float] = ..., n_startup_trials: _Optional[int] = ..., n_warmup_steps: _Optional[int] = ..., interval_steps: _Optional[int] = ..., n_min_trials: _Optional[int] = ...) -> None: ...
    class SuccessiveHalving(_message.Message):
        __slots__ = ("min_resource", "reduction_factor", "min_early_stopping_rate", "bootstrap_count")
        MIN_RESOURCE_FIELD_NUMBER: _ClassVar[int]
        REDUCTION_FACTOR_FIELD_NUMBER: _ClassVar[int]
        MIN_EARLY_STOPPING_RATE_FIELD_NUMBER: _ClassVar[int]
        BOOTSTRAP_COUNT_FIELD_NUMBER: _ClassVar[int]
        min_resource: int
        reduction_factor: int
        min_early_stopping_rate: int
        bootstrap_count: int
        def __init__(self, min_resource: _Optional[int] = ..., reduction_factor: _Optional[int] = ..., min_early_stopping_rate: _Optional[int] = ..., bootstrap_count: _Optional[int] = ...) -> None: ...
    class Hyperband(_message.Message):
        __slots__ = ("min_resource", "max_resource", "reduction_factor", "bootstrap_count")
        MIN_RESOURCE_FIELD_NUMBER: _ClassVar[int]
        MAX_RESOURCE_FIELD_NUMBER: _ClassVar[int]
        REDUCTION_FACTOR_FIELD_NUMBER: _ClassVar[int]
        BOOTSTRAP_COUNT_FIELD_NUMBER: _ClassVar[int]
        min_resource: int
        max_resource: int
        reduction_factor: int
        bootstrap_count: int
        def __init__(self, min_resource: _Optional[int] = ..., max_resource: _Optional[int] = ..., reduction_factor: _Optional[int] = ..., bootstrap_count: _Optional[int] = ...) -> None: ...
    class Threshold(_message.Message):
        __slots__ = ("lower", "upper", "n_warmup_steps", "interval_steps")
        LOWER_FIELD_NUMBER: _ClassVar[int]
        UPPER_FIELD_NUMBER: _ClassVar[int]
        N_WARMUP_STEPS_FIELD_NUMBER: _ClassVar[int]
        INTERVAL_STEPS_FIELD_NUMBER: _ClassVar[int]
        lower: float
        upper: float
        n_warmup_steps: int
        interval_steps: int
        def __init__(self, lower: _Optional[float] = ..., upper: _Optional[float] = ..., n_warmup_steps: _Optional[int] = ..., interval_steps: _Optional[int] = ...) -> None: ...
    class Patient(_message.Message):
        __slots__ = ("wrapped", "patience", "min_delta")
        WRAPPED_FIELD_NUMBER: _ClassVar[int]
        PATIENCE_FIELD_NUMBER: _ClassVar[int]
        MIN_DELTA_FIELD_NUMBER: _ClassVar[int]
        wrapped: Pruner
        patience: int
        min_delta: float
        def __init__(self, wrapped: _Optional[_Union[Pruner, _Mapping]] = ..., patience: _Optional[int] = ..., min_delta: _Optional[float] = ...) -> None: ...
    class Dominance(_message.Message):
        __slots__ = ("share", "n_startup_trials", "n_warmup_steps", "interval_steps", "extrapolate")
        SHARE_FIELD_NUMBER: _ClassVar[int]
        N_STARTUP_TRIALS_FIELD_NUMBER: _ClassVar[int]
        N_WARMUP_STEPS_FIELD_NUMBER: _ClassVar[int]
        INTERVAL_STEPS_FIELD_NUMBER: _ClassVar[int]
        EXTRAPOLATE_FIELD_NUMBER: _ClassVar[int]
        share: float
        n_startup_trials: int
        n_warmup_steps: int
        interval_steps: int
        extrapolate: bool
        def __init__(self, share: _Optional[float] = ..., n_startup_trials: _Optional[int] = ..., n_warmup_steps: _Optional[int] = ..., interval_steps: _Optional[int] = ..., extrapolate: bool = ...) -> None: ...
    class Nop(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    PERCENTILE_FIELD_NUMBER: _ClassVar[int]
    SUCCESSIVE_HALVING_FIELD_NUMBER: _ClassVar[int]
    HYPERBAND_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    PATIENT_FIELD_NUMBER: _ClassVar[int]
    DOMINANCE_FIELD_NUMBER: _ClassVar[int]
    NOP_FIELD_NUMBER: _ClassVar[int]
    percentile: Pruner.Percentile
    successive_halving: Pruner.SuccessiveHalving
    hyperband: Pruner.Hyperband
    threshold: Pruner.Threshold
    patient: Pruner.Patient
    dominance: Pruner.Dominance
    nop: Pruner.Nop
    def __init__(self, percentile: _Optional[_Union[Pruner.Percentile, _Mapping]] = ..., successive_halving: _Optional[_Union[Pruner.SuccessiveHalving, _Mapping]] = ..., hyperband: _Optional[_Union[Pruner.Hyperband, _Mapping]] = ..., threshold: _Optional[_Union[Pruner.Threshold, _Mapping]] = ..., patient: _Optional[_Union[Pruner.Patient, _Mapping]] = ..., dominance: _Optional[_Union[Pruner.Dominance, _Mapping]] = ..., nop: _Optional[_Union[Pruner.Nop, _Mapping]] = ...) -> None: ...

class CreateStudyRequest(_message.Message):
    __slots__ = ("study", "load_if_exists", "request_id", "importing", "warm_start_snapshot")
    STUDY_FIELD_NUMBER: _ClassVar[int]
    LOAD_IF_EXISTS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    IMPORTING_FIELD_NUMBER: _ClassVar[int]
    WARM_START_SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    study: Study
    load_if_exists: bool
    request_id: str
    importing: bool
    warm_start_snapshot: WarmStartSnapshot
    def __init__(self, study: _Optional[_Union[Study, _Mapping]] = ..., load_if_exists: bool = ..., request_id: _Optional[str] = ..., importing: bool = ..., warm_start_snapshot: _Optional[_Union[WarmStartSnapshot, _Mapping]] = ...) -> None: ...

class WarmStartSnapshot(_message.Message):
    __slots__ = ("sources",)
    class Source(_message.Message):
        __slots__ = ("objectives", "space", "observations")
        OBJECTIVES_FIELD_NUMBER: _ClassVar[int]
        SPACE_FIELD_NUMBER: _ClassVar[int]
        OBSERVATIONS_FIELD_NUMBER: _ClassVar[int]
        objectives: _containers.RepeatedCompositeFieldContainer[Objective]
        space: Space
        observations: _containers.RepeatedCompositeFieldContainer[WarmStartSnapshot.Observation]
        def __init__(self, objectives: _Optional[_Iterable[_Union[Objective, _Mapping]]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., observations: _Optional[_Iterable[_Union[WarmStartSnapshot.Observation, _Mapping]]] = ...) -> None: ...
    class Observation(_message.Message):
        __slots__ = ("params", "values", "constraints")
        PARAMS_FIELD_NUMBER: _ClassVar[int]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
        params: _containers.RepeatedCompositeFieldContainer[Value]
        values: _containers.RepeatedScalarFieldContainer[float]
        constraints: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, params: _Optional[_Iterable[_Union[Value, _Mapping]]] = ..., values: _Optional[_Iterable[float]] = ..., constraints: _Optional[_Iterable[float]] = ...) -> None: ...
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedCompositeFieldContainer[WarmStartSnapshot.Source]
    def __init__(self, sources: _Optional[_Iterable[_Union[WarmStartSnapshot.Source, _Mapping]]] = ...) -> None: ...

class GetStudyRequest(_message.Message):
    __slots__ = ("study_name", "study_id")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ...) -> None: ...

class ListStudiesRequest(_message.Message):
    __slots__ = ("after_id",)
    AFTER_ID_FIELD_NUMBER: _ClassVar[int]
    after_id: int
    def __init__(self, after_id: _Optional[int] = ...) -> None: ...

class ListStudiesResponse(_message.Message):
    __slots__ = ("studies", "more")
    STUDIES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    studies: _containers.RepeatedCompositeFieldContainer[Study]
    more: bool
    def __init__(self, studies: _Optional[_Iterable[_Union[Study, _Mapping]]] = ..., more: bool = ...) -> None: ...

class UpdateStudyRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "user_attrs_json", "system_attrs_json", "objective_names", "sampler", "pruner", "space", "max_trials", "request_id", "parameter_constraint_list", "condition_list", "constraint_names", "constraint_bounds", "paused", "max_stagnation_trials")
    class ConstraintBoundsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Bounds
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Bounds, _Mapping]] = ...) -> None: ...
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    USER_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_NAMES_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_FIELD_NUMBER: _ClassVar[int]
    PRUNER_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    MAX_TRIALS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_CONSTRAINT_LIST_FIELD_NUMBER: _ClassVar[int]
    CONDITION_LIST_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_NAMES_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_BOUNDS_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    MAX_STAGNATION_TRIALS_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    user_attrs_json: str
    system_attrs_json: str
    objective_names: _containers.RepeatedScalarFieldContainer[str]
    sampler: Sampler
    pruner: Pruner
    space: Space
    max_trials: int
    request_id: str
    parameter_constraint_list: ParameterConstraintList
    condition_list: ConditionList
    constraint_names: _containers.RepeatedScalarFieldContainer[str]
    constraint_bounds: _containers.MessageMap[str, Bounds]
    paused: bool
    max_stagnation_trials: int
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., user_attrs_json: _Optional[str] = ..., system_attrs_json: _Optional[str] = ..., objective_names: _Optional[_Iterable[str]] = ..., sampler: _Optional[_Union[Sampler, _Mapping]] = ..., pruner: _Optional[_Union[Pruner, _Mapping]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., max_trials: _Optional[int] = ..., request_id: _Optional[str] = ..., parameter_constraint_list: _Optional[_Union[ParameterConstraintList, _Mapping]] = ..., condition_list: _Optional[_Union[ConditionList, _Mapping]] = ..., constraint_names: _Optional[_Iterable[str]] = ..., constraint_bounds: _Optional[_Mapping[str, Bounds]] = ..., paused: bool = ..., max_stagnation_trials: _Optional[int] = ...) -> None: ...

class DeleteStudyRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "request_id")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    request_id: str
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class DeleteStudyResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Trial(_message.Message):
    __slots__ = ("id", "number", "state", "params", "space", "unconfirmed", "fixed_params", "values", "constraints", "reports", "user_attrs_json", "system_attrs_json", "start_time", "finish_time", "failure", "failure_message", "excluded", "retry_of", "revision", "historic", "amendment_of", "violated_parameter_constraints", "constraint_excess", "out_of_range_params", "packed_space", "packed_params")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    class FixedParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    class ConstraintsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ConstraintExcessEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    UNCONFIRMED_FIELD_NUMBER: _ClassVar[int]
    FIXED_PARAMS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    USER_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    FINISH_TIME_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    RETRY_OF_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    HISTORIC_FIELD_NUMBER: _ClassVar[int]
    AMENDMENT_OF_FIELD_NUMBER: _ClassVar[int]
    VIOLATED_PARAMETER_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_EXCESS_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_RANGE_PARAMS_FIELD_NUMBER: _ClassVar[int]
    PACKED_SPACE_FIELD_NUMBER: _ClassVar[int]
    PACKED_PARAMS_FIELD_NUMBER: _ClassVar[int]
    id: int
    number: int
    state: TrialState
    params: _containers.MessageMap[str, Value]
    space: Space
    unconfirmed: int
    fixed_params: _containers.MessageMap[str, Value]
    values: _containers.RepeatedScalarFieldContainer[float]
    constraints: _containers.ScalarMap[str, float]
    reports: _containers.RepeatedCompositeFieldContainer[StepReport]
    user_attrs_json: str
    system_attrs_json: str
    start_time: int
    finish_time: int
    failure: Failure
    failure_message: str
    excluded: bool
    retry_of: int
    revision: int
    historic: bool
    amendment_of: int
    violated_parameter_constraints: _containers.RepeatedScalarFieldContainer[str]
    constraint_excess: _containers.ScalarMap[str, float]
    out_of_range_params: _containers.RepeatedScalarFieldContainer[str]
    packed_space: bytes
    packed_params: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, id: _Optional[int] = ..., number: _Optional[int] = ..., state: _Optional[_Union[TrialState, str]] = ..., params: _Optional[_Mapping[str, Value]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., unconfirmed: _Optional[int] = ..., fixed_params: _Optional[_Mapping[str, Value]] = ..., values: _Optional[_Iterable[float]] = ..., constraints: _Optional[_Mapping[str, float]] = ..., reports: _Optional[_Iterable[_Union[StepReport, _Mapping]]] = ..., user_attrs_json: _Optional[str] = ..., system_attrs_json: _Optional[str] = ..., start_time: _Optional[int] = ..., finish_time: _Optional[int] = ..., failure: _Optional[_Union[Failure, str]] = ..., failure_message: _Optional[str] = ..., excluded: bool = ..., retry_of: _Optional[int] = ..., revision: _Optional[int] = ..., historic: bool = ..., amendment_of: _Optional[int] = ..., violated_parameter_constraints: _Optional[_Iterable[str]] = ..., constraint_excess: _Optional[_Mapping[str, float]] = ..., out_of_range_params: _Optional[_Iterable[str]] = ..., packed_space: _Optional[bytes] = ..., packed_params: _Optional[_Iterable[float]] = ...) -> None: ...

class StepReport(_message.Message):
    __slots__ = ("step", "values")
    STEP_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    step: int
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, step: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class TrialUpdate(_message.Message):
    __slots__ = ("trial_id", "params", "space", "constraints", "reports", "user_attrs_json", "system_attrs_json", "trial_start_time")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    class ConstraintsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    USER_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    TRIAL_START_TIME_FIELD_NUMBER: _ClassVar[int]
    trial_id: int
    params: _containers.MessageMap[str, Value]
    space: Space
    constraints: _containers.ScalarMap[str, float]
    reports: _containers.RepeatedCompositeFieldContainer[StepReport]
    user_attrs_json: str
    system_attrs_json: str
    trial_start_time: int
    def __init__(self, trial_id: _Optional[int] = ..., params: _Optional[_Mapping[str, Value]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., constraints: _Optional[_Mapping[str, float]] = ..., reports: _Optional[_Iterable[_Union[StepReport, _Mapping]]] = ..., user_attrs_json: _Optional[str] = ..., system_attrs_json: _Optional[str] = ..., trial_start_time: _Optional[int] = ...) -> None: ...

class AskRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "count", "space", "sampler", "lease_seconds", "confirm", "request_id", "max_response_bytes", "accept_packed")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_FIELD_NUMBER: _ClassVar[int]
    LEASE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    CONFIRM_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_RESPONSE_BYTES_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_PACKED_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    count: int
    space: Space
    sampler: Sampler
    lease_seconds: float
    confirm: bool
    request_id: str
    max_response_bytes: int
    accept_packed: bool
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., count: _Optional[int] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., sampler: _Optional[_Union[Sampler, _Mapping]] = ..., lease_seconds: _Optional[float] = ..., confirm: bool = ..., request_id: _Optional[str] = ..., max_response_bytes: _Optional[int] = ..., accept_packed: bool = ...) -> None: ...

class AskResponse(_message.Message):
    __slots__ = ("trials", "exhausted", "stop_reason", "truncated", "study_fingerprint")
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTED_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    STUDY_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    trials: _containers.RepeatedCompositeFieldContainer[Trial]
    exhausted: bool
    stop_reason: StopReason
    truncated: bool
    study_fingerprint: int
    def __init__(self, trials: _Optional[_Iterable[_Union[Trial, _Mapping]]] = ..., exhausted: bool = ..., stop_reason: _Optional[_Union[StopReason, str]] = ..., truncated: bool = ..., study_fingerprint: _Optional[int] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("trial_id", "values", "constraints", "constraint_vector", "state", "failure", "failure_message", "params", "space", "reports", "user_attrs_json", "system_attrs_json", "trial_start_time", "self_contained", "retry")
    class ConstraintsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_VECTOR_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    USER_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_ATTRS_JSON_FIELD_NUMBER: _ClassVar[int]
    TRIAL_START_TIME_FIELD_NUMBER: _ClassVar[int]
    SELF_CONTAINED_FIELD_NUMBER: _ClassVar[int]
    RETRY_FIELD_NUMBER: _ClassVar[int]
    trial_id: int
    values: _containers.RepeatedScalarFieldContainer[float]
    constraints: _containers.ScalarMap[str, float]
    constraint_vector: _containers.RepeatedScalarFieldContainer[float]
    state: TrialState
    failure: Failure
    failure_message: str
    params: _containers.MessageMap[str, Value]
    space: Space
    reports: _containers.RepeatedCompositeFieldContainer[StepReport]
    user_attrs_json: str
    system_attrs_json: str
    trial_start_time: int
    self_contained: bool
    retry: bool
    def __init__(self, trial_id: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ..., constraints: _Optional[_Mapping[str, float]] = ..., constraint_vector: _Optional[_Iterable[float]] = ..., state: _Optional[_Union[TrialState, str]] = ..., failure: _Optional[_Union[Failure, str]] = ..., failure_message: _Optional[str] = ..., params: _Optional[_Mapping[str, Value]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., reports: _Optional[_Iterable[_Union[StepReport, _Mapping]]] = ..., user_attrs_json: _Optional[str] = ..., system_attrs_json: _Optional[str] = ..., trial_start_time: _Optional[int] = ..., self_contained: bool = ..., retry: bool = ...) -> None: ...

class TellRequest(_message.Message):
    __slots__ = ("results", "next", "return_trials", "accept_packed")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    RETURN_TRIALS_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_PACKED_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[Result]
    next: AskRequest
    return_trials: bool
    accept_packed: bool
    def __init__(self, results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., next: _Optional[_Union[AskRequest, _Mapping]] = ..., return_trials: bool = ..., accept_packed: bool = ...) -> None: ...

class TellResponse(_message.Message):
    __slots__ = ("receipts", "next", "next_refusal", "best")
    RECEIPTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    NEXT_REFUSAL_FIELD_NUMBER: _ClassVar[int]
    BEST_FIELD_NUMBER: _ClassVar[int]
    receipts: _containers.RepeatedCompositeFieldContainer[Receipt]
    next: AskResponse
    next_refusal: Refusal
    best: Best
    def __init__(self, receipts: _Optional[_Iterable[_Union[Receipt, _Mapping]]] = ..., next: _Optional[_Union[AskResponse, _Mapping]] = ..., next_refusal: _Optional[_Union[Refusal, _Mapping]] = ..., best: _Optional[_Union[Best, _Mapping]] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("trial_id", "state", "failure", "repeat", "late", "finish_time", "trial", "warnings", "infeasible")
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    FINISH_TIME_FIELD_NUMBER: _ClassVar[int]
    TRIAL_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    INFEASIBLE_FIELD_NUMBER: _ClassVar[int]
    trial_id: int
    state: TrialState
    failure: Failure
    repeat: bool
    late: Late
    finish_time: int
    trial: Trial
    warnings: _containers.RepeatedScalarFieldContainer[str]
    infeasible: bool
    def __init__(self, trial_id: _Optional[int] = ..., state: _Optional[_Union[TrialState, str]] = ..., failure: _Optional[_Union[Failure, str]] = ..., repeat: bool = ..., late: _Optional[_Union[Late, str]] = ..., finish_time: _Optional[int] = ..., trial: _Optional[_Union[Trial, _Mapping]] = ..., warnings: _Optional[_Iterable[str]] = ..., infeasible: bool = ...) -> None: ...

class SuggestRequest(_message.Message):
    __slots__ = ("update", "space", "sampler", "peek")
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    SAMPLER_FIELD_NUMBER: _ClassVar[int]
    PEEK_FIELD_NUMBER: _ClassVar[int]
    update: TrialUpdate
    space: Space
    sampler: Sampler
    peek: int
    def __init__(self, update: _Optional[_Union[TrialUpdate, _Mapping]] = ..., space: _Optional[_Union[Space, _Mapping]] = ..., sampler: _Optional[_Union[Sampler, _Mapping]] = ..., peek: _Optional[int] = ...) -> None: ...

class SuggestResponse(_message.Message):
    __slots__ = ("params", "lost", "proposal_changed")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_CHANGED_FIELD_NUMBER: _ClassVar[int]
    params: _containers.MessageMap[str, Value]
    lost: bool
    proposal_changed: bool
    def __init__(self, params: _Optional[_Mapping[str, Value]] = ..., lost: bool = ..., proposal_changed: bool = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("update", "pruner")
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    PRUNER_FIELD_NUMBER: _ClassVar[int]
    update: TrialUpdate
    pruner: Pruner
    def __init__(self, update: _Optional[_Union[TrialUpdate, _Mapping]] = ..., pruner: _Optional[_Union[Pruner, _Mapping]] = ...) -> None: ...

class ReportResponse(_message.Message):
    __slots__ = ("should_prune", "lost", "pruner_inactive")
    SHOULD_PRUNE_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    PRUNER_INACTIVE_FIELD_NUMBER: _ClassVar[int]
    should_prune: bool
    lost: bool
    pruner_inactive: bool
    def __init__(self, should_prune: bool = ..., lost: bool = ..., pruner_inactive: bool = ...) -> None: ...

class HeartbeatRequest(_message.Message):
    __slots__ = ("updates",)
    UPDATES_FIELD_NUMBER: _ClassVar[int]
    updates: _containers.RepeatedCompositeFieldContainer[TrialUpdate]
    def __init__(self, updates: _Optional[_Iterable[_Union[TrialUpdate, _Mapping]]] = ...) -> None: ...

class HeartbeatResponse(_message.Message):
    __slots__ = ("lost_trial_ids", "cancelled_trial_ids")
    LOST_TRIAL_IDS_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_TRIAL_IDS_FIELD_NUMBER: _ClassVar[int]
    lost_trial_ids: _containers.RepeatedScalarFieldContainer[int]
    cancelled_trial_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, lost_trial_ids: _Optional[_Iterable[int]] = ..., cancelled_trial_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class AddTrialsRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "trials", "skip_if_exists", "expected_trials", "request_id")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    SKIP_IF_EXISTS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_TRIALS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    trials: _containers.RepeatedCompositeFieldContainer[Trial]
    skip_if_exists: bool
    expected_trials: int
    request_id: str
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., trials: _Optional[_Iterable[_Union[Trial, _Mapping]]] = ..., skip_if_exists: bool = ..., expected_trials: _Optional[int] = ..., request_id: _Optional[str] = ...) -> None: ...

class AddTrialsResponse(_message.Message):
    __slots__ = ("trial_ids",)
    TRIAL_IDS_FIELD_NUMBER: _ClassVar[int]
    trial_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, trial_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class UpdateTrialRequest(_message.Message):
    __slots__ = ("update", "claim", "excluded", "request_id")
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    update: TrialUpdate
    claim: bool
    excluded: bool
    request_id: str
    def __init__(self, update: _Optional[_Union[TrialUpdate, _Mapping]] = ..., claim: bool = ..., excluded: bool = ..., request_id: _Optional[str] = ...) -> None: ...

class UpdateTrialResponse(_message.Message):
    __slots__ = ("claimed", "lost")
    CLAIMED_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    claimed: bool
    lost: bool
    def __init__(self, claimed: bool = ..., lost: bool = ...) -> None: ...

class CancelTrialsRequest(_message.Message):
    __slots__ = ("trial_ids",)
    TRIAL_IDS_FIELD_NUMBER: _ClassVar[int]
    trial_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, trial_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class CancelTrialsResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RecordResultsRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "results", "amend", "upload_id", "part_index", "more")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    AMEND_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_ID_FIELD_NUMBER: _ClassVar[int]
    PART_INDEX_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    results: _containers.RepeatedCompositeFieldContainer[Result]
    amend: bool
    upload_id: str
    part_index: int
    more: bool
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., amend: bool = ..., upload_id: _Optional[str] = ..., part_index: _Optional[int] = ..., more: bool = ...) -> None: ...

class RecordResultsResponse(_message.Message):
    __slots__ = ("outcomes", "trial_ids")
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    TRIAL_IDS_FIELD_NUMBER: _ClassVar[int]
    outcomes: _containers.RepeatedScalarFieldContainer[RecordOutcome]
    trial_ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, outcomes: _Optional[_Iterable[_Union[RecordOutcome, str]]] = ..., trial_ids: _Optional[_Iterable[int]] = ...) -> None: ...

class GetTrialRequest(_message.Message):
    __slots__ = ("trial_id",)
    TRIAL_ID_FIELD_NUMBER: _ClassVar[int]
    trial_id: int
    def __init__(self, trial_id: _Optional[int] = ...) -> None: ...

class ListTrialsRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "from_number", "after_revision", "page_size", "accept_packed")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    FROM_NUMBER_FIELD_NUMBER: _ClassVar[int]
    AFTER_REVISION_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_PACKED_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    from_number: int
    after_revision: int
    page_size: int
    accept_packed: bool
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., from_number: _Optional[int] = ..., after_revision: _Optional[int] = ..., page_size: _Optional[int] = ..., accept_packed: bool = ...) -> None: ...

class ListTrialsResponse(_message.Message):
    __slots__ = ("trials", "more", "constraints_fingerprint")
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    trials: _containers.RepeatedCompositeFieldContainer[Trial]
    more: bool
    constraints_fingerprint: int
    def __init__(self, trials: _Optional[_Iterable[_Union[Trial, _Mapping]]] = ..., more: bool = ..., constraints_fingerprint: _Optional[int] = ...) -> None: ...

class GetBestTrialsRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "from_number", "page_size")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    FROM_NUMBER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    from_number: int
    page_size: int
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., from_number: _Optional[int] = ..., page_size: _Optional[int] = ...) -> None: ...

class GetBestTrialsResponse(_message.Message):
    __slots__ = ("trials", "more", "least_violating")
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    LEAST_VIOLATING_FIELD_NUMBER: _ClassVar[int]
    trials: _containers.RepeatedCompositeFieldContainer[Trial]
    more: bool
    least_violating: Trial
    def __init__(self, trials: _Optional[_Iterable[_Union[Trial, _Mapping]]] = ..., more: bool = ..., least_violating: _Optional[_Union[Trial, _Mapping]] = ...) -> None: ...

class Accuracy(_message.Message):
    __slots__ = ("trial_count", "r_squared", "status")
    TRIAL_COUNT_FIELD_NUMBER: _ClassVar[int]
    R_SQUARED_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    trial_count: int
    r_squared: float
    status: ModelStatus
    def __init__(self, trial_count: _Optional[int] = ..., r_squared: _Optional[float] = ..., status: _Optional[_Union[ModelStatus, str]] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("params",)
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Value
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Value, _Mapping]] = ...) -> None: ...
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    params: _containers.MessageMap[str, Value]
    def __init__(self, params: _Optional[_Mapping[str, Value]] = ...) -> None: ...

class PredictRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "points")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    points: _containers.RepeatedCompositeFieldContainer[Point]
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ...) -> None: ...

class PredictResponse(_message.Message):
    __slots__ = ("predictions", "objective_accuracies", "constraint_accuracies")
    class ConstraintAccuraciesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Accuracy
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Accuracy, _Mapping]] = ...) -> None: ...
    PREDICTIONS_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_ACCURACIES_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_ACCURACIES_FIELD_NUMBER: _ClassVar[int]
    predictions: _containers.RepeatedCompositeFieldContainer[Prediction]
    objective_accuracies: _containers.RepeatedCompositeFieldContainer[Accuracy]
    constraint_accuracies: _containers.MessageMap[str, Accuracy]
    def __init__(self, predictions: _Optional[_Iterable[_Union[Prediction, _Mapping]]] = ..., objective_accuracies: _Optional[_Iterable[_Union[Accuracy, _Mapping]]] = ..., constraint_accuracies: _Optional[_Mapping[str, Accuracy]] = ...) -> None: ...

class Prediction(_message.Message):
    __slots__ = ("values", "stddevs", "constraints", "constraint_stddevs", "feasibility_probability")
    class ConstraintsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ConstraintStddevsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STDDEVS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINT_STDDEVS_FIELD_NUMBER: _ClassVar[int]
    FEASIBILITY_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    stddevs: _containers.RepeatedScalarFieldContainer[float]
    constraints: _containers.ScalarMap[str, float]
    constraint_stddevs: _containers.ScalarMap[str, float]
    feasibility_probability: float
    def __init__(self, values: _Optional[_Iterable[float]] = ..., stddevs: _Optional[_Iterable[float]] = ..., constraints: _Optional[_Mapping[str, float]] = ..., constraint_stddevs: _Optional[_Mapping[str, float]] = ..., feasibility_probability: _Optional[float] = ...) -> None: ...

class GetImportancesRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "target", "skip_constraints")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SKIP_CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    target: TrialValues
    skip_constraints: bool
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., target: _Optional[_Union[TrialValues, _Mapping]] = ..., skip_constraints: bool = ...) -> None: ...

class TrialValues(_message.Message):
    __slots__ = ("values",)
    class ValuesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: float
        def __init__(self, key: _Optional[int] = ..., value: _Optional[float] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.ScalarMap[int, float]
    def __init__(self, values: _Optional[_Mapping[int, float]] = ...) -> None: ...

class GetImportancesResponse(_message.Message):
    __slots__ = ("objectives", "constraints", "target", "space")
    class ConstraintsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Importances
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Importances, _Mapping]] = ...) -> None: ...
    OBJECTIVES_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SPACE_FIELD_NUMBER: _ClassVar[int]
    objectives: _containers.RepeatedCompositeFieldContainer[Importances]
    constraints: _containers.MessageMap[str, Importances]
    target: Importances
    space: Space
    def __init__(self, objectives: _Optional[_Iterable[_Union[Importances, _Mapping]]] = ..., constraints: _Optional[_Mapping[str, Importances]] = ..., target: _Optional[_Union[Importances, _Mapping]] = ..., space: _Optional[_Union[Space, _Mapping]] = ...) -> None: ...

class Importances(_message.Message):
    __slots__ = ("params", "accuracy")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    params: _containers.ScalarMap[str, float]
    accuracy: Accuracy
    def __init__(self, params: _Optional[_Mapping[str, float]] = ..., accuracy: _Optional[_Union[Accuracy, _Mapping]] = ...) -> None: ...

class RecommendRequest(_message.Message):
    __slots__ = ("study_name", "study_id", "from_number", "page_size")
    STUDY_NAME_FIELD_NUMBER: _ClassVar[int]
    STUDY_ID_FIELD_NUMBER: _ClassVar[int]
    FROM_NUMBER_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    study_name: str
    study_id: int
    from_number: int
    page_size: int
    def __init__(self, study_name: _Optional[str] = ..., study_id: _Optional[int] = ..., from_number: _Optional[int] = ..., page_size: _Optional[int] = ...) -> None: ...

class RecommendResponse(_message.Message):
    __slots__ = ("recommendations", "more", "noisy")
    RECOMMENDATIONS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    NOISY_FIELD_NUMBER: _ClassVar[int]
    recommendations: _containers.RepeatedCompositeFieldContainer[Recommendation]
    more: bool
    noisy: bool
    def __init__(self, recommendations: _Optional[_Iterable[_Union[Recommendation, _Mapping]]] = ..., more: bool = ..., noisy: bool = ...) -> None: ...

class Recommendation(_message.Message):
    __slots__ = ("trial", "values", "stddevs", "repeat_count")
    TRIAL_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    STDDEVS_FIELD_NUMBER: _ClassVar[int]
    REPEAT_COUNT_FIELD_NUMBER: _ClassVar[int]
    trial: Trial
    values: _containers.RepeatedScalarFieldContainer[float]
    stddevs: _containers.RepeatedScalarFieldContainer[float]
    repeat_count: int
    def __init__(self, trial: _Optional[_Union[Trial, _Mapping]] = ..., values: _Optional[_Iterable[float]] = ..., stddevs: _Optional[_Iterable[float]] = ..., repeat_count: _Optional[int] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("reason", "message")
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    reason: Reason
    message: str
    def __init__(self, reason: _Optional[_Union[Reason, str]] = ..., message: _Optional[str] = ...) -> None: ...
