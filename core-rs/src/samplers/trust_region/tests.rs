use super::subproblem::{HalfSpace, solve_subproblem};
use super::*;
use crate::numeric::linalg::{Matrix, dot};
use crate::samplers::local::Quadratic;
use crate::samplers::local::testing::{evaluate_rotated_ellipsoid, sample_quadratic};

/// Runs from the centre of the cube until termination, and returns the reason and the best
/// feasible sample.
fn minimize(
    dimension_count: usize,
    max_trial_count: usize,
    mut evaluate: impl FnMut(&[f64]) -> Vec<f64>,
) -> (Option<Termination>, Sample) {
    let mut sample = |point: Vec<f64>| Sample { outputs: evaluate(&point), point };
    let mut run = TrustRegion::new(sample(vec![0.5; dimension_count]), Vec::new(), 0.2);
    let (mut rng, mut samples) = (Rng::new(0), Vec::new());
    while run.check_termination(None).is_none() && samples.len() < max_trial_count {
        let LocalProposal { point, kind, radius } = run.propose(&[], &mut rng);
        run.add_result(samples.push_mut(sample(point)).clone(), kind, radius);
    }
    samples.retain(|sample| sample.outputs[1..].iter().all(|&value| value <= 0.0));
    let best = samples.into_iter().min_by(|a, b| a.outputs[0].total_cmp(&b.outputs[0]));
    (run.check_termination(None), best.expect("a feasible sample"))
}

#[test]
fn convex_subproblem_is_no_worse_than_a_grid_search() {
    let mut rng = Rng::new(1);
    for _ in 0..50 {
        let mut sample_convex = |value: f64| {
            let Quadratic { gradient, hessian, .. } = sample_quadratic(2, &mut rng);
            Quadratic { value, gradient, hessian: hessian.multiply(&hessian) }
        };
        let objective = sample_convex(0.0);
        let constraints = [sample_convex(-0.3), sample_convex(-0.1)];
        let bounds = [HalfSpace { value: -0.4, gradient: vec![0.6, 0.8] }];
        let compute_violation = |step: &[f64]| {
            let others = [bounds[0].value + dot(&bounds[0].gradient, step), norm(step) - 1.0];
            constraints.iter().map(|model| model.evaluate(step)).chain(others).fold(0.0, f64::max)
        };
        let axis = || (-50..=50).map(|index| f64::from(index) / 50.0);
        let grid_minimum = (axis().flat_map(|x| axis().map(move |y| [x, y])))
            .filter(|step| compute_violation(step) == 0.0)
            .map(|step| objective.evaluate(&step))
            .fold(f64::INFINITY, f64::min);
        let step = solve_subproblem(&objective, &constraints, &bounds).step;
        assert!(compute_violation(&step) < 1e-7);
        assert!(objective.evaluate(&step) < grid_minimum + 1e-7);
    }
}

#[test]
fn unreachable_constraint_gives_a_step_towards_it() {
    let linear = |value, gradient| Quadratic { value, gradient, hessian: Matrix::zeros(2, 2) };
    let constraints = [linear(5.0, vec![-1.0, 0.0])];
    let step = solve_subproblem(&linear(0.0, vec![1.0, 1.0]), &constraints, &[]).step;
    assert!((step[0] - TRUST_REGION.normal_step_fraction).abs() < 1e-6);
    assert!(step[1] < 0.0 && (norm(&step) - 1.0).abs() < 1e-6);
}

#[test]
fn converges_on_an_ill_conditioned_rotated_ellipsoid() {
    let (termination, best) = minimize(5, 400, |x| vec![1.0 + evaluate_rotated_ellipsoid(x)]);
    assert_eq!(termination, Some(Termination::Converged));
    assert!(best.outputs[0] < 1.0 + 1e-9);
}

#[test]
fn opposed_inequalities_act_as_an_equality() {
    let (_, best) = minimize(3, 80, |x| {
        let residual = dot(x, x) - 0.27;
        vec![-x.iter().sum::<f64>(), residual - 1e-8, -residual - 1e-8]
    });
    assert!((best.outputs[0] + 0.9).abs() < 1e-7);
}

#[test]
fn converges_to_a_vertex_of_the_bounds() {
    let (_, best) = minimize(4, 40, |x| vec![x[0] + 2.0 * x[1] - x[2] - 0.1 * x[3]]);
    assert!(norm(&subtract(&best.point, &[0.0, 0.0, 1.0, 1.0])) < 1e-8);
}

#[test]
fn noise_ends_the_run() {
    let mut rng = Rng::new(2);
    let (termination, _) = minimize(2, 200, |_| vec![rng.sample_normal()]);
    assert!(termination.is_some());
}
