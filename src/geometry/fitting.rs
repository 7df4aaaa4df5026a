//! The similarity that best takes one set of points to another (Umeyama, 1991).

use std::ops::RangeInclusive;

use nalgebra::Matrix3;

use super::{Transform, Vector};

/// Fits `to = transform * from` to pairs of `[from, to]`, with the given handedness.
pub fn fit_similarity(
    pairs: &[[Vector; 2]],
    is_mirrored: bool,
    scales: RangeInclusive<f64>,
) -> Option<Transform> {
    fit_weighted(pairs.iter().map(|&pair| (pair, 1.0)), is_mirrored, scales)
}

/// The same, with a weight for each pair.
pub fn fit_weighted(
    pairs: impl Iterator<Item = ([Vector; 2], f64)> + Clone,
    is_mirrored: bool,
    scales: RangeInclusive<f64>,
) -> Option<Transform> {
    pairs.clone().nth(2)?;
    let total =
        Some(pairs.clone().map(|(_, weight)| weight).sum::<f64>()).filter(|&sum| sum > 0.0)?;
    let [from_mean, to_mean] = [0, 1].map(|side| {
        pairs.clone().map(|(pair, weight)| pair[side] * weight).sum::<Vector>() / total
    });
    let (mut covariance, mut variance) = (Matrix3::zeros(), 0.0);
    for ([from, to], weight) in pairs {
        covariance += weight * (to - to_mean) * (from - from_mean).transpose();
        variance += weight * (from - from_mean).norm_squared();
    }
    let svd = covariance.try_svd(true, true, f64::EPSILON, 100).filter(|_| variance > 0.0)?;
    let (u, v_t) = (svd.u?, svd.v_t?);
    let last_sign = if ((u * v_t).determinant() < 0.0) == is_mirrored { 1.0 } else { -1.0 };
    let signs = Vector::new(1.0, 1.0, last_sign);
    let scale = (svd.singular_values.dot(&signs) / variance).clamp(*scales.start(), *scales.end());
    let linear = u * Matrix3::from_diagonal(&signs) * v_t * scale;
    Some(Transform { linear, translation: to_mean - linear * from_mean })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_similarity_of_either_handedness() {
        for y in [1.1, -1.1] {
            let truth = Transform::from_axis_angle(Vector::new(0.1, -0.2, 2.0))
                .with_translation(Vector::new(3.0, 900.0, 1.0))
                * Transform::from_scales(Vector::new(1.1, y, 1.1));
            let pairs = [Vector::x(), Vector::y() * 7.0, Vector::z() * 2.0, Vector::zeros()]
                .map(|from| [from, truth * from]);
            let found = fit_similarity(&pairs, y < 0.0, 0.5..=2.0).unwrap();
            assert!(found.misfit(&truth, &[Vector::repeat(50.0)]) < 1e-9);
        }
    }
}
