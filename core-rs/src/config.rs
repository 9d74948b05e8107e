//! Every tuned constant, with its meaning and origin.
//!
//! The origin ends each description:
//!
//! - *Empirical*: chosen on the tuning problems of `benchmarks/quality`.
//! - *Cost bound*: limits the time or memory per proposal, whatever the size of the study.
//! - *Optuna*: the default of Optuna 5.0, which `published=True` reproduces.
//! - A citation: the value is from that source.

/// Defines a struct and its one constant instance, so that each value stands beside its description.
macro_rules! define_config {
    ($(
        $(#[$type_doc:meta])*
        pub const $name:ident: $config:ident {
            $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $value:expr,)+
        }
    )+) => {$(
        $(#[$type_doc])*
        pub struct $config {
            $($(#[$field_doc])* pub $field: $field_type,)+
        }

        pub const $name: $config = $config { $($field: $value,)+ };
    )+};
}

pub mod kernel_priors;
mod local_search;

pub use local_search::{CMAES, PORTFOLIO, TRUST_REGION, TaylorKernel};

/// A schedule of observation counts whose spacing grows with the count.
#[derive(Clone, Copy)]
pub struct CheckpointSchedule {
    /// A checkpoint has at most this many significant bits, unless `max_interval` applies.
    pub significant_bits: u32,
    pub max_interval: usize,
}

const fn checkpoints(significant_bits: u32, max_interval: usize) -> CheckpointSchedule {
    CheckpointSchedule { significant_bits, max_interval }
}

define_config! {
    /// What all samplers share.
    pub const SAMPLING: SamplingConfig {
        /// The size of the default samplers' initial design. Empirical.
        initial_design_size: usize = 5,
        /// A longer initial design consists of Latin hypercubes of this size. Cost bound.
        max_design_size: usize = 128,
        /// How far a continuous value stays from its bounds, as a share of the range: well above
        /// rounding error, and below any useful tolerance.
        min_bound_distance: f64 = 1e-13,
        /// The sampler states cached per study. Cost bound.
        max_cached_state_count: usize = 4,
        /// The single-parameter resamplings tried on an inadmissible point. Cost bound.
        max_resample_count: usize = 256,
        /// The largest discrete space that is enumerated to find an admissible point. Cost bound.
        max_enumerated_point_count: f64 = 100_000.0,
    }

    /// The search for points that satisfy parameter constraints.
    pub const REGION: RegionConfig {
        /// How far inside an inequality a projected point lies, in coordinates: well above rounding
        /// error, so that it holds however a worker evaluates it.
        interior_margin: f64 = 1e-11,
        /// The linearisations of nonlinear constraints in one projection. Cost bound.
        max_linearization_count: usize = 16,
        /// The first of them, which omit the inequalities that have not been violated. Cost bound.
        lazy_linearization_count: usize = 3,
        /// Lengthens a step towards a curved boundary, which Newton's method would approach from
        /// outside for several iterations. Cost bound.
        overrelaxation_factor: f64 = 1.25,
        /// The values of discrete parameters that one projection tries, beyond one each. Cost bound.
        projection_node_count: usize = 24,
        /// The points of the prior that are tried before a Markov chain is run. Cost bound.
        max_rejection_count: usize = 64,
        /// The chain's updates of each parameter: enough for the marginals of a simplex of 12 parts.
        sweep_count: usize = 12,
        /// The values tried in one update. Each about halves the interval. Cost bound.
        max_shrinkage_count: usize = 24,
        /// The random starts of the search for one proposal. Cost bound.
        restart_count: usize = 32,
        /// The random starts after which a region counts as empty. Cost bound.
        witness_restart_count: usize = 256,
    }

    /// The models of a warm start's sources.
    pub const TRANSFER: TransferConfig {
        /// κ, the posterior standard deviations that are added to a source's prediction. Empirical.
        pessimism: f32 = 0.5,
        /// ε, the regret below which the loss is linear. Empirical.
        loss_resolution: f64 = 0.1,
        /// How far a prediction may be below the source's best value, as a regret. Empirical.
        max_extrapolated_gain: f64 = 0.5,
        /// ρ, the rank correlation that is expected of a related source. Empirical.
        related_rank_correlation: f64 = 0.5,
        /// ℓ₀, the excess loss at the new study's best result that has no penalty. Empirical.
        tolerated_best_loss: f64 = 0.3,
        /// λ, the weight of that penalty. Empirical.
        best_loss_penalty: f64 = 5.0,
        /// The share of the sum in the Chebyshev scalarisation. Knowles 2006.
        augmentation_weight: f64 = 0.05,
        /// The blocks of uniform points from which a typical value is estimated. Cost bound.
        scale_block_count: usize = 4,
    }

    /// The proposals of a warm start.
    pub const WARM_START: WarmStartConfig {
        /// Beyond this many trials plus the next per dimension, the share of trials that use the
        /// sources decays quadratically. Empirical.
        base_trial_count: usize = 3,
        /// See `base_trial_count`. Empirical.
        trials_per_dimension: usize = 2,
        /// The predicted improvement of the loss that ends the initial design. Empirical.
        min_improvement: f64 = 0.03,
        /// The results from which the study's own surrogate is used. Empirical.
        min_observation_count: usize = 3,
        /// β, the weight of the prior times the number of results. Empirical.
        prior_strength: f64 = 20.0,
        /// The generations of the evolution strategy. Cost bound.
        generation_count: usize = 24,
        /// The finished and pending trials from which the sources are no longer used. Cost bound.
        max_trial_count: usize = 128,
        /// The latest pending trials that the initial design avoids. Cost bound.
        max_pending_count: usize = 128,
        /// A source is omitted below this share of the highest weight. Cost bound.
        min_relative_weight: f64 = 0.02,
        /// The sources' best trials from which the search starts, over all sources. Cost bound.
        start_point_count: usize = 48,
        /// μ of the evolution strategy. Empirical.
        parent_count: usize = 8,
        /// The largest standard deviation of a mutation, as a share of the range. Empirical.
        max_step_size: f64 = 0.3,
        /// The logarithm of the ratio of the largest to the smallest step size. Empirical.
        log_step_size_range: f64 = 3.5,
        /// The standard deviation of a first batch around the sources' best trials. Empirical.
        batch_step_size: f64 = 0.1,
    }

    /// The prediction of duplicates in define-by-run spaces, and their use as replicates.
    pub const DUPLICATES: DuplicateConfig {
        /// The latest branches of a conditional space that are compared with. Cost bound.
        max_branch_count: usize = 64,
        /// The latest pending trials that are compared within a branch. Cost bound.
        max_pending_count: usize = 64,
        /// The largest cardinality of a parameter whose values are recorded per branch. Cost bound.
        max_level_count: f64 = 32.0,
        /// The most parameters of a space whose prefix tree is kept. Cost bound.
        max_tree_depth: usize = 8,
        /// So many changes of range are attributed to the trials' values, not to edits. Empirical.
        min_range_change_count: usize = 4,
        /// The observations needed before a first replicate tests for noise. Empirical.
        min_replicate_observation_count: usize = 24,
        /// The share of a discrete space that must have been evaluated by then. Until that, good
        /// points have unevaluated neighbours. Empirical.
        min_replicate_coverage: f64 = 0.2,
        /// The estimated noise variance that justifies it, relative to the total. Empirical.
        min_noise_fraction: f32 = 2e-3,
    }

    /// The detection of penalty values. A gap ratio is relative to the range of the regular values.
    pub const PENALTIES: PenaltyConfig {
        /// The first complete trials, from which the thresholds are estimated. Cost bound.
        max_sample_size: usize = 128,
        /// The most penalties of different sizes. Empirical.
        max_cluster_count: usize = 3,
        /// The distinct regular values needed to estimate their range. Empirical.
        min_regular_value_count: usize = 3,
        /// The gap ratio of a repeated constant: more than evenly spaced levels have.
        constant_gap_ratio: f64 = 0.5,
        /// The gap ratio of other penalties: more than a sample of a heavy tail has. Empirical.
        extreme_gap_ratio: f64 = 1e4,
        /// The widest cluster of such penalties, relative to its gap. Empirical.
        max_cluster_width: f64 = 0.1,
    }

    /// The tree-structured Parzen estimator.
    pub const TPE: TpeConfig {
        /// The default `n_startup_trials` of the published algorithm. Optuna.
        startup_trial_count: usize = 10,
        /// One in this many observations belongs to the good group: 1 / γ. Optuna.
        good_group_divisor: usize = 10,
        /// The largest good group with one objective. Optuna.
        max_single_objective_good_count: usize = 25,
        /// The largest good group with several objectives. Cost bound.
        max_multi_objective_good_count: usize = 100,
        /// The largest bad group. With the prior it fills 24 SIMD blocks. Cost bound.
        max_bad_count: usize = 383,
        /// How many of the bad group are the latest observations. Empirical.
        recent_bad_count: usize = 127,
        /// The pending trials that join the bad group. Cost bound.
        max_pending_count: usize = 63,
        /// The observations per update of the elite set. Cost bound.
        elite_batch_size: usize = 64,
        /// The default `n_ei_candidates`. Optuna.
        candidate_count: usize = 24,
        /// The default `prior_weight`. Optuna.
        prior_weight: f64 = 1.0,
        /// A bandwidth is at least the range divided by this. Bergstra et al. 2011.
        max_bandwidth_divisor: usize = 100,
        /// The minimum bandwidth of a discrete number, in grid steps. Empirical.
        min_discrete_bandwidth: f64 = 0.3,
        /// The minimum blocks of candidates scored per model-based proposal. Empirical.
        min_candidate_block_count: usize = 2,
        /// The selection pressure on the parents of a model-based candidate. Empirical.
        selection_pressure: usize = 3,
        /// The probability that a model-based candidate has a single parent. Empirical.
        multivariate_probability: f64 = 0.5,
        /// The largest perturbation of a model-based candidate, in input scales. Empirical.
        max_step_size: f64 = 1.3,
        /// The width of the log-uniform distribution of that perturbation's size. Empirical.
        log_step_size_range: f64 = 2.5,
        /// The expected parameters per candidate that are sampled from the prior. Empirical.
        prior_sample_rate: f64 = 0.55,
        /// The expected numbers per candidate that move to a bound. Empirical.
        bound_sample_rate: f64 = 0.3,
    }

    /// NSGA-II. A distribution index η is given as log₂(η + 1).
    pub const NSGA2: Nsga2Config {
        /// The default `population_size`. Optuna.
        population_size: usize = 50,
        /// The default `crossover_prob`. Optuna.
        crossover_probability: f64 = 0.9,
        /// The default `swapping_prob`. Optuna.
        swapping_probability: f64 = 0.5,
        /// The minimum blocks of candidates scored per model-based proposal. Empirical.
        min_candidate_block_count: usize = 1,
        /// The distribution index of simulated binary crossover: η = 7. Empirical.
        crossover_log2_index: usize = 3,
        /// The distribution index of polynomial mutation: η = 7. Empirical.
        mutation_log2_index: usize = 3,
        /// The same for an offspring that equals a parent: η = 63. Empirical.
        duplicate_mutation_log2_index: usize = 6,
        /// The minimum mutation of a discrete number, in grid steps: enough to round to the next.
        min_discrete_step: f64 = 0.6,
        /// The probability of differential mutation instead of crossover. Empirical.
        differential_probability: f64 = 0.5,
        /// The differential weight F. Storn and Price 1997.
        differential_weight: f64 = 0.5,
    }

    /// The Bayesian optimisation loop. The *budget fraction* is 1 until a study has
    /// `full_budget_trial_count` trials, and inversely proportional to its size afterwards. The *early
    /// fraction* is 1 / (1 + (trials / `early_trial_count`)⁴).
    pub const MODEL_BASED: ModelBasedConfig {
        /// The trials with the full candidate budget, doubled for several objectives. Cost bound.
        full_budget_trial_count: usize = 100,
        /// Added to `full_budget_trial_count` for each parameter. Cost bound.
        full_budget_trials_per_dimension: usize = 5,
        /// The trials at which the early fraction is ½. Empirical.
        early_trial_count: f64 = 120.0,
        /// What an early fraction of 1 adds to the candidate budget, relative to it. Cost bound.
        early_budget_factor: f64 = 2.0,
        /// A space with fewer parameters needs no such addition. Cost bound.
        min_early_budget_dimension_count: usize = 3,
        /// The blocks of 16 candidates scored per proposal at the full budget. Cost bound.
        max_candidate_block_count: usize = 12,
        /// One in this many blocks holds initial candidates; the others refine them. Empirical.
        initial_block_divisor: usize = 4,
        /// The pending trials that the surrogate is conditioned on. Cost bound.
        max_pending_count: usize = 32,
        /// With fewer candidate blocks, pending trials are ignored: the choice among so few random
        /// candidates already separates them. Empirical.
        min_block_count_for_pending: usize = 3,
        /// The probability of an exploration step when the surrogate is accurate. Empirical.
        base_exploration_probability: f64 = 0.02,
        /// What a model error of 1 adds to that probability. Empirical.
        model_error_exploration_probability: f64 = 0.26,
        /// What a budget fraction of 0 adds to it, if that is more. Empirical.
        late_exploration_probability: f64 = 0.5,
        /// How fast that addition falls with the budget fraction. Empirical.
        late_exploration_slope: f64 = 0.65,
        /// The probability of a uniform proposal while every trial has merely failed. Empirical.
        uniform_until_success_probability: f64 = 0.75,
        /// The share of exploration steps left to the published algorithm. Empirical.
        fallback_probability: f64 = 0.5,
        /// The exploration weight of a regular step. Empirical.
        exploration_weight: f64 = 1.1,
        /// What an early fraction of 1 adds to it with one objective: a surrogate of few
        /// observations underestimates its uncertainty. Empirical.
        early_exploration_weight: f64 = 1.1,
        /// What a model error of 1 adds to it. Empirical.
        model_error_exploration_weight: f64 = 0.55,
        /// The exploration weight of an exploration step. Empirical.
        exploration_step_weight: f64 = 3.0,
        /// The probability that a regular step is nearly greedy. Empirical.
        greedy_probability: f64 = 0.12,
        /// What an early fraction of 0, or a second objective, adds to that probability. Empirical.
        late_greedy_probability: f64 = 0.15,
        /// The exploration weight of such a step. Empirical.
        greedy_exploration_weight: f64 = 0.2,
        /// The probability that a regular multi-objective step at the full budget maximises hypervolume
        /// improvement. The epsilon indicator of the other steps also extends the front. Empirical.
        hypervolume_probability: f64 = 0.65,
        /// The constraint margin, in standard deviations, while all proposals are feasible. Empirical.
        base_constraint_margin: f64 = -0.25,
        /// What an infeasible rate of 1 adds to that margin. Empirical.
        constraint_margin_slope: f64 = 7.0,
    }

    /// The acquisition functions.
    pub const ACQUISITION: AcquisitionConfig {
        /// The penalty per standard deviation inside the constraint margin. It exceeds the range of
        /// log EI, so that the margin acts as a hard limit. Empirical.
        margin_penalty_weight: f32 = 60.0,
        /// The weight ρ of the objectives' sum in the augmented epsilon indicator. Empirical.
        augmentation_weight: f32 = 0.04,
        /// The standard deviations subtracted from each objective's mean in that indicator. Empirical.
        optimism: f32 = 0.5,
        /// The indicator's standard deviation, over the mean of the objectives'. Empirical.
        indicator_stddev_ratio: f32 = 0.5,
        /// The rays that approximate the hypervolume improvement. Cost bound.
        ray_count: usize = 384,
        /// Each coordinate of its reference point, where the front spans [0, 1]. Empirical.
        hypervolume_reference: f32 = 1.25,
        /// The standard deviations subtracted from each objective's mean in it. Empirical.
        hypervolume_optimism: f32 = 0.2,
        /// Subtracted from the log epsilon indicator, so that any improvement ranks higher. Empirical.
        hypervolume_fallback_penalty: f32 = 10.0,
        /// Below this z-score log EI has a polynomial tail, since the posterior is overconfident
        /// there. Empirical.
        log_ei_tail_start: f32 = -3.0,
        /// The exponent of that tail. Empirical.
        log_ei_tail_exponent: f32 = 4.0,
        /// The minimum best observations whose denoised values are incumbents. Empirical.
        min_incumbent_count: usize = 16,
        /// The minimum best observations whose range normalises the objectives. Empirical.
        min_normalization_count: usize = 12,
    }

    /// The optimiser of the acquisition function. A step size is in input scales.
    pub const OPTIMIZER: OptimizerConfig {
        /// The best candidates kept for refinement. Empirical.
        pool_size: usize = 8,
        /// The probability that a refinement is a differential mutation. Empirical.
        differential_probability: f64 = 0.3,

        /// The probability that a refinement resamples one parameter. Empirical.
        resample_probability: f64 = 0.3,
        /// How far beyond its range such a number is sampled, so that bounds are tried. Empirical.
        resample_overshoot: f64 = 0.15,
        /// The minimum differential weight F. Empirical.
        min_differential_weight: f64 = 0.3,
        /// The width of the uniform distribution of F. Empirical.
        differential_weight_range: f64 = 0.9,
        /// The width of the log-uniform distribution of other steps, which are at most 1. Empirical.
        log_step_size_range: f64 = 3.5,
        /// The probability that a step of 1 resamples a categorical parameter. Empirical.
        categorical_mutation_rate: f64 = 0.3,
        /// The probability that a mutated ordinal choice moves to a neighbouring one. Empirical.
        ordinal_neighbor_probability: f64 = 0.5,
        /// The distance that candidates keep from a continuous bound, as a share of the range,
        /// since objectives are often singular there. Empirical.
        bound_distance: f64 = 1e-3,
        /// It is at most the best point's distance times this, so that the search converges
        /// geometrically to an optimum on the bound. Empirical.
        bound_approach_factor: f64 = 0.01,
        /// One in this many observations is a parent. Empirical.
        parent_divisor: usize = 5,
        /// The minimum number of parents. Empirical.
        min_parent_count: usize = 3,
        /// The observations at which the distance penalty, rising quadratically, has its full
        /// weight. Small studies need to explore. Empirical.
        full_penalty_observation_count: f64 = 160.0,
        /// The parameters with which it has that weight from the start. Empirical.
        full_penalty_dimension_count: f64 = 20.0,
        /// The full weight with 1, 2, 3 and more objectives. With more objectives, more points are
        /// non-dominated by chance. Empirical.
        distance_penalty_weights: [f64; 4] = [0.04, 0.1, 0.2, 0.3],
        /// The candidates of an exploration step. So few leave the surrogate little influence
        /// beyond avoiding infeasible points. Empirical.
        exploratory_candidate_count: usize = 2,
        /// The selection pressure on the parent of an exploration step. Empirical.
        exploratory_selection_pressure: usize = 8,
        /// The probability that an exploration step may change several parameters. Empirical.
        exploratory_multivariate_probability: f64 = 0.4,
        /// The probability that it perturbs a number instead of resampling it. Empirical.
        exploratory_perturbation_probability: f64 = 0.7,
        /// The standard deviation of that perturbation, as a share of the range. Empirical.
        exploratory_stddev: f64 = 0.2,
    }

    /// The surrogate and its training set.
    pub const SURROGATE: SurrogateConfig {
        /// The search spaces whose surrogates are cached per study. Cost bound.
        max_cached_space_count: usize = 4,
        /// When hyperparameters are fitted before `early_observation_count`. Cost bound.
        early_hyperparameter_schedule: CheckpointSchedule = checkpoints(4, 1024),
        /// The observation count at which the later schedule starts. Cost bound.
        early_observation_count: usize = 96,
        /// When hyperparameters are fitted afterwards. Cost bound.
        hyperparameter_schedule: CheckpointSchedule = checkpoints(2, 1024),
        /// When the training set is selected and factorised. Cost bound.
        refit_schedule: CheckpointSchedule = checkpoints(4, 64),
        /// When later observations are appended to it. Cost bound.
        update_schedule: CheckpointSchedule = checkpoints(8, 8),
        /// The elite set's capacity and batch size with one objective. Cost bound.
        single_objective_elite: (usize, usize) = (96, 64),
        /// The same with several objectives. Cost bound.
        multi_objective_elite: (usize, usize) = (256, 256),
        /// The index at which a new point enters a ranked front: early enough to be a parent, but
        /// after the extreme points. Empirical.
        front_insertion_index: usize = 4,
        /// The size of the training set, before the addition per parameter. Cost bound.
        base_training_size: usize = 72,
        /// The training rows added per parameter. Cost bound.
        training_rows_per_dimension: usize = 2,
        /// The largest training set. Cost bound.
        max_training_size: usize = 192,
        /// One in this many training rows is among the best observations. Empirical.
        best_row_divisor: usize = 2,
        /// One in this many is reserved for the latest infeasible or failed ones. Empirical.
        unsuccessful_row_divisor: usize = 6,
        /// The most objectives, or constraints, that have independent kernels. Cost bound.
        max_independent_target_count: usize = 5,
        /// The most constraints that are modelled. Cost bound.
        max_constraint_count: usize = 64,
        /// Inputs are centred on the best one in this many training rows. Empirical.
        centering_divisor: usize = 3,
        /// The minimum input scale of a discrete number, in grid steps. Empirical.
        min_discrete_scale: f64 = 0.3,
        /// Below this noise variance, observed values are used without denoising. Empirical.
        negligible_noise_variance: f32 = 1e-3,
        /// Failures count as random below this log Bayes factor of their classifier over a constant
        /// rate. It allows for the classifier's fitted hyperparameters. Empirical.
        min_failure_log_bayes_factor: f64 = 4.0,
    }

    /// The comparison of stored predictions with observed values.
    pub const DIAGNOSTICS: DiagnosticsConfig {
        /// The latest predictions that are compared. Empirical.
        window_size: usize = 24,
        /// The predictions retained: `window_size`, and a reserve for the update schedule's lag.
        retained_prediction_count: usize = 64,
        /// The pseudo-count of concordant pairs in Kendall's τ. Empirical.
        prior_concordant_count: f64 = 10.0,
        /// The pseudo-count of feasible trials in the infeasible rate. Empirical.
        prior_feasible_count: usize = 2,
        /// The τ at which the model error is 0. Empirical.
        accurate_rank_correlation: f64 = 0.7,
        /// The infeasible rate above which the model error rises. Empirical.
        tolerated_infeasible_rate: f64 = 0.3,
        /// The slope of that rise. Empirical.
        infeasible_rate_slope: f64 = 4.0,
    }

    /// The fit of a Gaussian process. `kernel_priors` has the priors.
    pub const GP: GaussianProcessConfig {
        /// Added to the diagonal, relative to it, to cover single-precision rounding. Empirical.
        relative_jitter: f32 = 4e-6,
        /// With fewer observations, the hyperparameters are their prior means. Empirical.
        min_observation_count: usize = 4,
        /// The Rprop iterations per fit. Cost bound.
        iteration_count: usize = 12,
        /// The iterations between two selections of the output warp. Cost bound.
        warp_selection_interval: usize = 3,
        /// Rprop's initial step on a log hyperparameter. Empirical.
        initial_step: f32 = 0.7,
        /// Rprop's largest step. Empirical.
        max_step: f32 = 1.5,
        /// Rprop's η⁺. Riedmiller and Braun 1993.
        step_increase: f32 = 1.2,
        /// Rprop's η⁻. Riedmiller and Braun 1993.
        step_decrease: f32 = 0.5,
        /// A smaller partial derivative counts as zero. Empirical.
        gradient_tolerance: f32 = 1e-3,
        /// The widths of the candidate warps, in median absolute deviations. Empirical.
        warp_widths: [f64; 5] = [100.0, 3.0, 0.7, 0.2, 0.03],
        /// The index of the warp used when there are too few observations to select one. Empirical.
        default_warp_index: usize = 1,
        /// An objective's warp is centred on the quantile 1 / this. Empirical.
        warp_center_divisor: usize = 25,
    }

    /// Outlier shrinkage. Residuals are leave-one-out, of targets with unit variance.
    pub const OUTLIERS: OutlierConfig {
        /// With fewer observations, an outlier cannot be told from a new optimum. Empirical.
        min_observation_count: usize = 24,
        /// Targets with a smaller mean squared residual are not shrunk. Empirical.
        min_mean_squared_residual: f32 = 0.2,
        /// The threshold in median absolute residuals: two standard deviations of a normal.
        threshold_in_mads: f32 = 2.0 * 1.483,
        /// The minimum threshold. Empirical.
        min_threshold: f32 = 0.25,
        /// The shrinkage iterations. Cost bound.
        iteration_count: usize = 4,
        /// The damping that keeps two inconsistent neighbours from swapping values. Empirical.
        damping: f32 = 0.7,
        /// The first Rprop iteration whose kernel is accurate enough to detect outliers. Empirical.
        first_fit_iteration: usize = 2,
    }

    /// Hypervolume subset selection, on a front normalised to the unit cube.
    pub const HYPERVOLUME: HypervolumeConfig {
        /// Each coordinate of the reference point. Optuna.
        reference: f64 = 1.1,
        /// How far outside the unit cube an infinite value lies: halfway to the reference point.
        infinity_offset: f64 = 0.05,
        /// The blocks of 16 directions that approximate the hypervolume. Cost bound.
        direction_block_count: usize = 16,
        /// The largest exponent of a ray's length, which keeps volumes within single precision.
        max_exponent: usize = 12,
    }
}

define_config! {
    /// Predictions, importances and recommendations.
    pub const QUERIES: QueryConfig {
        /// The rows that a query copies from the observations. Cost bound.
        max_dataset_size: usize = 4096,
        /// The points that a model is conditioned on. Cost bound.
        max_training_size: usize = 320,
        /// The lower bound of that size, when many outputs or parameters reduce it. Empirical.
        min_training_size: usize = 48,
        /// The bound on outputs × (parameters + 16) × training size², to which the time of a query
        /// is proportional. Cost bound.
        work_budget: f64 = 1.2e7,
        /// A point within this root-mean-square coordinate distance of another does not affect the
        /// hyperparameters, so a converged search does not outweigh the rest. Empirical.
        thinning_distance: f64 = 0.05,
        /// The folds of the cross-validation. Cost bound.
        fold_count: usize = 5,
        /// Above this cross-validated R², an unwarped model counts as exact. Empirical.
        exact_r_squared: f64 = 0.9999,
        /// With at most this many points, each fold refits the hyperparameters. Cost bound.
        max_refit_size: usize = 64,
        /// The base points of the estimate of the Sobol indices. Cost bound.
        max_sobol_sample_count: usize = 1024,
        /// The bound on base points × parameters × outputs. Cost bound.
        sobol_evaluation_budget: usize = 16_384,
        /// The repeats of one point that enter a model. Cost bound.
        max_training_repeats: usize = 4,
        /// Without repeats, a lower fitted noise, relative to the values' spread, is not evidence
        /// of noise. Empirical.
        min_noise_stddev: f64 = 0.04,
        /// Points within this distance are replicates. It covers those of the local search.
        replicate_distance: f64 = 2.0 * PORTFOLIO.replicate_distance,
        /// Replicates show noise if they differ by more than this fraction of the values. Empirical.
        min_relative_noise: f64 = 1e-7,
        /// The numbers of close and of closest pairs of points that test for noise. Empirical.
        nugget_pair_counts: (usize, usize) = (8, 3),
        /// The median difference of the close pairs, and the largest of the closest pairs, must
        /// exceed these multiples of the fitted noise. Empirical.
        nugget_ratios: (f64, f64) = (0.4, 0.15),
    }
}
