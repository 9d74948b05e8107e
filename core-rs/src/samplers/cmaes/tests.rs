use super::*;
use crate::samplers::local::testing::evaluate_rotated_ellipsoid;

/// The trials that reach `target` with `concurrency` of them pending.
fn count_trials(concurrency: usize, target: f64, evaluate: impl Fn(&[f64]) -> f64) -> usize {
    let sample = |point: Vec<f64>| Sample { outputs: vec![evaluate(&point)], point };
    let mut run = Cmaes::new(sample(vec![0.5; 5]), 0.15, 26, Rng::new(0));
    let (mut rng, mut pending, mut radii) = (Rng::new(1), Vec::new(), VecDeque::new());
    for trial_count in 1..6000 {
        while pending.len() < concurrency {
            let proposal = run.propose(&pending, &mut rng);
            pending.push(proposal.point);
            radii.push_back(proposal.radius);
        }
        let result = sample(pending.remove(0));
        if result.outputs[0] <= target {
            return trial_count;
        }
        run.add_result(result, radii.pop_front().unwrap());
    }
    usize::MAX
}

#[test]
fn distribution_learns_the_shape_of_an_ellipsoid() {
    let (mut distribution, mut rng) = (Distribution::new(vec![0.5; 5], 0.15, 8), Rng::new(0));
    for _ in 0..300 {
        let mut points: Vec<Vec<f64>> = (0..8).map(|_| distribution.sample(&mut rng)).collect();
        points.sort_by(|a, b| {
            evaluate_rotated_ellipsoid(a).total_cmp(&evaluate_rotated_ellipsoid(b))
        });
        let standardize = |point: &Vec<f64>| {
            distribution.standardize(point, &distribution.mean, distribution.step_size)
        };
        let offsets: Vec<Vec<f64>> = points.iter().map(standardize).collect();
        let ranked = points.iter().zip(&offsets).map(|(point, offset)| (&point[..], &offset[..]));
        distribution.update(&Vec::from_iter(ranked)).unwrap();
    }
    assert!(evaluate_rotated_ellipsoid(&distribution.mean) < 1e-10);
    // The ellipsoid's longest axis is 1000 times its shortest, for which the estimate is about 200.
    assert!((50.0..1000.0).contains(&distribution.metric.estimate_axis_ratio()));
}

#[test]
fn models_save_most_trials_when_they_fit() {
    // A monotonic transformation leaves plain CMA-ES unchanged, but defeats quadratic models.
    let transform = |value: f64| value * value * value;
    let transformed =
        count_trials(1, transform(1e-8), |x| transform(evaluate_rotated_ellipsoid(x)));
    assert!(3 * count_trials(1, 1e-8, evaluate_rotated_ellipsoid) < transformed);
    assert!(transformed < 4000);
}

#[test]
fn converges_with_late_results() {
    let evaluate_cone = |x: &[f64]| x.iter().map(|x| (x - 0.3).abs()).sum::<f64>();
    assert!(count_trials(16, 1e-8, evaluate_rotated_ellipsoid) < 1000);
    assert!(count_trials(16, 1e-6, evaluate_cone) < 3000);
}
