//! The constants of the local methods and of the portfolio. Distances are in coordinates, where
//! each parameter's range has length 1.

/// The variances in equations 1 and 2 of `samplers::local::quadratic`, relative to that of `t²`.
#[derive(Clone, Copy)]
pub struct TaylorKernel {
    pub constant_variance: f64,
    pub linear_variance: f64,
    pub isotropic_variance: f64,
    pub diagonal_variance: f64,
    pub cubic_variance: f64,
    pub remainder_variance: f64,
    pub noise_variance: f64,
}

define_config! {
    /// The trust-region method. A *rate* `a` scales the radius by exp(a / (d + 3)) in d dimensions.
    pub const TRUST_REGION: TrustRegionConfig {
        /// Interpolates the centre exactly and the nearest samples almost exactly. Empirical.
        kernel: TaylorKernel = TaylorKernel {
            constant_variance: 0.0,
            linear_variance: 1e4,
            isotropic_variance: 2.5,
            diagonal_variance: 0.3,
            cubic_variance: 0.003,
            remainder_variance: 4e-5,
            noise_variance: 1e-12,
        },
        /// The samples in a fit beyond the coefficients of a quadratic. Empirical.
        extra_sample_count: usize = 6,
        /// The most samples in a fit. Cost bound.
        max_sample_count: usize = 236,
        /// A sample or step shorter than this many radii is rounding error. Empirical.
        min_distance: f64 = 1e-6,
        /// A sample beyond this many radii is dropped. Empirical.
        max_distance: f64 = 1e4,
        /// A step fails below this ratio of actual to predicted reduction. Empirical.
        min_success_ratio: f64 = 0.07,
        /// From this ratio up, the radius expands beyond the step. Empirical.
        min_expansion_ratio: f64 = 0.45,
        /// The rate of that expansion. Empirical.
        expansion_rate: f64 = 7.5,
        /// The rate of shrinking after a successful step inside the region. Empirical.
        short_step_shrink_rate: f64 = 0.8,
        /// The rate of shrinking after a failed step. Empirical.
        shrink_rate: f64 = 1.4,
        /// The same while the gradient is poorly determined. Empirical.
        mild_shrink_rate: f64 = 0.27,
        /// The further rate for each failure in a row. Empirical.
        repeated_failure_rate: f64 = 0.2,
        /// After a failed step, the radius is at most this many times its length. Empirical.
        max_radius_per_step: f64 = 5.0,
        /// The smallest fraction of the radius that the previous rule leaves. Empirical.
        failure_floor: f64 = 0.3,
        /// The factor on the radius when a step has no outputs. Empirical.
        shrink_factor: f64 = 0.7,
        /// The same for a geometry step. Empirical.
        mild_shrink_factor: f64 = 0.9,
        /// The factor on the radius when the models predict no reduction. Powell's NEWUOA.
        confirmation_shrink_factor: f64 = 0.1,
        /// A run has converged after this many such fits in a row, plus d / 2. Empirical.
        confirmation_count: usize = 2,
        /// The largest radius. Empirical.
        max_radius: f64 = 1.0,
        /// A run has converged below this radius: about 500 rounding errors.
        min_radius: f64 = 1e-13,
        /// The smallest reduction that counts, relative to the objective: about 500 rounding errors.
        relative_tolerance: f64 = 1e-13,
        /// Above this posterior variance, the gradient is poorly determined. Empirical.
        max_gradient_variance: f64 = 0.27,
        /// A rise of this many times the model's variation is a penalty value. Empirical.
        outlier_factor: f64 = 1e5,
        /// The share of the radius that the normal step may use. Empirical.
        normal_step_fraction: f64 = 0.85,
        /// A constraint is tightened by this many expected model errors. Empirical.
        margin_factor: f64 = 1.0,
        /// The share of the predicted reduction that tightening may cost. Empirical.
        margin_cost_fraction: f64 = 0.2,
        /// The penalty weight over the least one that is exact. Empirical.
        penalty_factor: f64 = 1.5,
        /// The multiplier that is assumed while no constraint binds. Empirical.
        min_multiplier: f64 = 0.1,
        /// η · d in the update of the metric. Empirical.
        metric_learning_rate: f64 = 0.9,
        /// The weight of the ball's multiplier in that update's floor. Empirical.
        metric_ball_weight: f64 = 0.7,
        /// The weight of the constraints' multipliers in that floor. Empirical.
        metric_constraint_weight: f64 = 0.1,
        /// The largest ratio of curvatures that one update responds to. Empirical.
        max_curvature_ratio: f64 = 2500.0,
        /// The axis ratio at which the metric stops adapting. Empirical.
        max_axis_ratio: f64 = 1e6,
        /// The trials over which progress is measured. Empirical.
        stall_window: usize = 8,
        /// The further trials per dimension. Empirical.
        stall_window_per_dimension: usize = 2,
        /// A run stalls if they close less than this share of its gap to the best trial. Empirical.
        min_gap_fraction: f64 = 0.03,
        /// It also stalls after this many windows with no gain. Empirical.
        flat_window_count: usize = 3,
        /// A pending trial beyond this many radii is ignored. Empirical.
        max_pending_distance: f64 = 4.0,
        /// A step is skipped within this share of its length from a pending trial. Empirical.
        min_pending_separation: f64 = 0.3,
        /// The random directions that a geometry step considers. Cost bound.
        random_direction_count: usize = 2,
        /// The length of a geometry step, in radii. Empirical.
        geometry_step_fraction: f64 = 0.8,
        /// Its posterior variance is at least this share of the largest. Empirical.
        geometry_variance_fraction: f64 = 0.6,
    }

    /// CMA-ES.
    pub const CMAES: CmaesConfig {
        /// Smooths over local minima. Empirical.
        kernel: TaylorKernel = TaylorKernel {
            constant_variance: 1e4,
            linear_variance: 1e2,
            isotropic_variance: 3.0,
            diagonal_variance: 1.0,
            cubic_variance: 0.0,
            remainder_variance: 1e-4,
            noise_variance: 0.01,
        },
        /// The samples in a fit per coefficient of a quadratic. Empirical.
        samples_per_coefficient: usize = 4,
        /// The most samples in a fit. Cost bound.
        max_sample_count: usize = 200,
        /// The fewest predictions that τ is computed from. Empirical.
        min_check_count: usize = 12,
        /// The most. Cost bound.
        max_check_count: usize = 40,
        /// The earlier generations that are kept for their late results. Cost bound.
        max_generation_lag: usize = 64,
        /// From this τ up, a generation needs the fewest results. Empirical.
        high_correlation: f64 = 0.6,
        /// The share of the population that it needs at τ = 0. Empirical.
        uncorrelated_fraction: f64 = 0.22,
        /// The smallest share, which spreads each fit over several trials. Cost bound.
        min_fraction: f64 = 0.12,
        /// A run has converged below this step size: about 500 rounding errors.
        min_step_size: f64 = 1e-13,
        /// The axis ratio at which a run ends: a condition number of 1e14. Hansen 2016.
        max_axis_ratio: f64 = 1e7,
        /// Results that differ by this share of their value are equal: about 500 rounding errors.
        relative_tolerance: f64 = 1e-13,
        /// A run stalls if its results span less than this share of its gap to the best. Empirical.
        min_gap_fraction: f64 = 0.03,
        /// It also stalls after this many times λ + d results with no improvement. Empirical.
        stall_generation_count: usize = 25,
    }

    /// The portfolio. A method's share of the trials is proportional to its weight.
    pub const PORTFOLIO: PortfolioConfig {
        /// A number with this many values counts as continuous. Empirical.
        min_cardinality: f64 = 1e6,
        /// The most parameters that one run varies. Cost bound.
        max_variable_count: usize = 40,
        /// The most constraints with a model of their own. Cost bound.
        max_constraint_count: usize = 48,
        /// The pending trials that a proposal avoids. Cost bound.
        max_pending_count: usize = 32,
        /// The largest CMA-ES population. Cost bound.
        max_population_size: usize = 256,
        /// A run has at most this many fits, divided by d² (outputs + 4). Cost bound.
        max_run_work: usize = 5_000_000,
        /// The latest rows that a new trust-region run learns from. Cost bound.
        seed_row_count: usize = 256,
        /// A run history covers between one and two times this many rows. Cost bound.
        window_step: usize = 4096,
        /// The search spaces whose runs are cached. Cost bound.
        cached_space_count: usize = 4,
        /// Local methods pause unless one of this many latest rows kept its prediction. Empirical.
        tag_lookback: usize = 24,
        /// How far a replicate is from its original: enough to survive rounding in most ranges.
        replicate_distance: f64 = 1e-12,
        /// With trials pending, only one in this many may be the replicate. Empirical.
        replicate_interval: usize = 12,
        /// A replicate that differs by less than this share of the objective shows no noise. Empirical.
        min_relative_noise: f64 = 1e-9,
        /// The trust region pauses unless recent gains are this many times the noise. Empirical.
        min_gain_to_noise: f64 = 300.0,
        /// The trials over which the failure rate is averaged. Empirical.
        failure_horizon: f64 = 24.0,
        /// The trust region's weight is scaled by 1 − the failure rate, to this power. Empirical.
        failure_exponent: f64 = 20.0,
        /// The rows whose improvement a trial's gain is compared with. Empirical.
        reward_window: usize = 16,
        /// The reward for an improvement that has nothing to compare with. Empirical.
        default_reward: f64 = 0.4,
        /// The trials over which rewards are averaged into a credit. Empirical.
        credit_horizon: f64 = 16.0,
        /// The trust region's credit at first, and after a run has converged. Empirical.
        initial_credit: f64 = 0.11,
        /// The credit that earns the weight 1. Empirical.
        unit_credit: f64 = 0.04,
        /// Local weights are scaled by the continuous share of the parameters, to this power.
        /// Empirical.
        coverage_exponent: f64 = 4.0,
        /// The results up to which a study's maturity is 0. Empirical.
        maturity_start: f64 = 150.0,
        /// The further results per dimension until it is 1. Empirical.
        maturity_rows_per_dimension: f64 = 30.0,
        /// The trust region's weight with no credit. Empirical.
        min_trust_region_weight: f64 = 0.08,
        /// Its further weight at maturity 1. Empirical.
        mature_trust_region_weight: f64 = 0.6,
        /// The most weight that it earns away from the best trial. Empirical.
        max_restart_weight: f64 = 2.0,
        /// The global search's weight with no credit at maturity 1. At maturity 0 it is 1. Empirical.
        mature_global_weight: f64 = 0.4,
        /// The factor on the weight that the global search earns. Empirical.
        global_credit_factor: f64 = 0.1,
        /// The results before any local method starts. Empirical.
        trust_region_start: f64 = 13.0,
        /// The further results per dimension. Empirical.
        trust_region_start_per_dimension: f64 = 1.8,
        /// The weight of CMA-ES. Empirical.
        cmaes_weight: f64 = 1.5,
        /// The first trust-region radius, per √d. Empirical.
        initial_radius: f64 = 0.15,
        /// It is at most this many times the distance between the latest best trials. Empirical.
        spread_radius_factor: f64 = 0.7,
        /// How many best trials that is. Empirical.
        spread_row_count: usize = 4,
        /// These limits leave at least this share of the first radius. Empirical.
        min_radius_fraction: f64 = 0.01,
        /// From another run's point, it is at most this many times that run's radius. Empirical.
        inherited_radius_factor: f64 = 4.0,
        /// The first population over the default of 4 + 3 ln d. Empirical.
        population_factor: f64 = 3.0,
        /// The first step size of CMA-ES. Empirical.
        initial_step_size: f64 = 0.2,
        /// The share of the trust region's restarts that are uniform. Empirical.
        uniform_restart_probability: f64 = 0.5,
        /// The others perturb the best trial, with a log-uniform deviation up to this. Empirical.
        max_restart_deviation: f64 = 0.3,
        /// The largest deviation over the smallest. Empirical.
        restart_deviation_range: f64 = 10.0,
        /// The first radius of such a restart over the length of its perturbation. Empirical.
        restart_radius_factor: f64 = 0.5,
    }
}
