//! A Gaussian process of one output, with its input encoder and output warp (Snelson et al. 2003).
//!
//! Notation: y is a value, z = w(y) its warped value, and z(x) = f(x) + ε with f a Gaussian process
//! and ε ~ N(0, σₙ²). The posterior of f(x) is N(μ, σ²) (Rasmussen and Williams 2006, eq. 2.25-26).

use crate::config::kernel_priors::QUERY_PRIORS;
use crate::gp::{
    GaussianProcess, Hyperparameters, LINEAR_WARP_INDEX, OutputKind, OutputWarp,
    fit_hyperparameters, shrink_outliers,
};
use crate::numeric::simd::{LANES, splat};
use crate::space::PointMatrix;
use crate::surrogate::InputEncoder;

/// The 97.5% quantile of the standard normal distribution.
pub const Z_95: f64 = 1.96;

/// The points and values at `indices`.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub points: &'a PointMatrix,
    pub values: &'a [f64],
    pub indices: &'a [usize],
}

impl Sample<'_> {
    pub fn copy_points(&self) -> PointMatrix {
        let mut points = PointMatrix::new(self.points.dimension_count(), self.indices.len());
        self.indices
            .iter()
            .for_each(|&index| points.push(self.points.get_row(index).iter().copied()));
        points
    }

    fn copy_values(&self) -> Vec<f64> {
        self.indices.iter().map(|&index| self.values[index]).collect()
    }
}

/// What is fitted by marginal likelihood.
#[derive(Clone)]
pub struct WarpedGpPrior {
    pub encoder: InputEncoder,
    pub warp: OutputWarp,
    hyperparameters: Hyperparameters,
}

impl WarpedGpPrior {
    /// With `is_linear` the warp only standardises. Otherwise its strength is fitted too.
    pub fn fit(encoder: InputEncoder, kind: OutputKind, sample: Sample, is_linear: bool) -> Self {
        let (blocks, columns) =
            (encoder.encode_blocks(&sample.copy_points()), [sample.copy_values()]);
        let hyperparameters = fit_hyperparameters(
            &QUERY_PRIORS,
            &encoder.shape,
            &blocks,
            kind,
            &columns,
            is_linear.then_some(LINEAR_WARP_INDEX),
        );
        let warp = OutputWarp::fit(kind, &columns[0], hyperparameters.warp_indices[0]);
        Self { encoder, warp, hyperparameters }
    }
}

/// The distribution N(μ, σ²) of a warped value.
#[derive(Clone, Copy)]
pub struct Normal {
    pub mean: f64,
    pub variance: f64,
}

pub struct WarpedGp {
    pub prior: WarpedGpPrior,
    gp: GaussianProcess,
    pub signal_variance: f64,
}

impl WarpedGp {
    pub fn new(prior: WarpedGpPrior, sample: Sample) -> Self {
        let mut gp = prior.hyperparameters.create_prior(&prior.encoder.shape);
        let warped: Vec<f32> = sample.copy_values().iter().map(|&y| prior.warp.apply(y)).collect();
        let targets: Vec<_> = warped.iter().map(|&z| Some(splat(z))).collect();
        for (block, targets) in
            prior.encoder.encode_blocks(&sample.copy_points()).iter().zip(targets.chunks(LANES))
        {
            gp.append_observations(block, targets);
        }
        if prior.hyperparameters.has_outliers {
            shrink_outliers(&mut gp, &warped);
        }
        let signal_variance = f64::from(gp.estimate_signal_variances()[0]);
        Self { prior, gp, signal_variance }
    }

    /// σₙ².
    pub fn noise_variance(&self) -> f64 {
        f64::from(self.gp.noise_variance()) * self.signal_variance
    }

    /// The posterior of f at each point.
    pub fn predict(&mut self, points: &PointMatrix) -> Vec<Normal> {
        let mut normals = Vec::with_capacity(points.len() + LANES);
        for block in self.prior.encoder.encode_blocks(points) {
            let mut means = [splat(0.0)];
            let variances = self.gp.predict(&block, &mut means);
            normals.extend((0..LANES).map(|lane| Normal {
                mean: f64::from(means[0][lane]),
                variance: f64::from(variances[lane]) * self.signal_variance,
            }));
        }
        normals.truncate(points.len());
        normals
    }

    /// The median w⁻¹(μ) of y, and the least s for which the median ± 1.96 s covers the central 95%
    /// interval of y. For a linear warp these are its mean and standard deviation.
    pub fn unwarp(&self, normal: Normal) -> (f64, f64) {
        let margin = Z_95 * normal.variance.sqrt();
        let [lower, median, upper] = [-margin, 0.0, margin]
            .map(|offset| self.prior.warp.invert((normal.mean + offset) as f32));
        (median, (upper - median).max(median - lower) / Z_95)
    }
}
