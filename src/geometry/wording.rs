//! A transform in words.

use nalgebra::{Rotation3, UnitQuaternion};

use super::{Transform, Vector};
use crate::support::words::joined;

/// Such as "y negated, turned 12.0 degrees about z, scaled by 1.030, moved by (0.10, 0.00, 1.60) m".
pub fn in_words(transform: &Transform) -> String {
    const AXES: [&str; 3] = ["x", "y", "z"];
    let negation =
        |axis: usize| Transform::from_scales(Vector::repeat(1.0) - 2.0 * Vector::ith(axis, 1.0));
    // A mirroring is any one axis negated and then a turn. The axis that leaves the least turn is named.
    let turn_after = |axis: &usize| (*transform * negation(*axis)).angle_deg();
    let negated = (0..3)
        .filter(|_| transform.is_mirrored())
        .min_by(|a, b| turn_after(a).total_cmp(&turn_after(b)));
    let rotation =
        negated.map_or(*transform, |axis| *transform * negation(axis)).linear / transform.scale();
    let turn_deg =
        UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation))
            .scaled_axis()
            .map(f64::to_degrees);

    let mut parts: Vec<String> =
        negated.map(|axis| format!("{} negated", AXES[axis])).into_iter().collect();
    let turns: Vec<_> = (0..3).filter(|&axis| turn_deg[axis].abs() >= 0.005).collect();
    if !turns.is_empty() {
        let about =
            turns.iter().map(|&axis| format!("{:.2} degrees about {}", turn_deg[axis], AXES[axis]));
        parts.push(format!("turned {}", joined(about, " and ")));
    }
    if (transform.scale() - 1.0).abs() >= 0.0005 {
        parts.push(format!("scaled by {:.3}", transform.scale()));
    }
    if transform.translation.norm() >= 0.005 {
        let shown = transform
            .translation
            .iter()
            .map(|value| format!("{:.2}", (value * 100.0).round() / 100.0 + 0.0));
        parts.push(format!("moved by ({}) m", joined(shown, ", ")));
    }
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flip_names_the_negated_axis() {
        let flipped = Transform::from_yaw(0.5).with_translation(Vector::new(1.0, -0.001, 0.0))
            * Transform::from_scales(Vector::new(1.05, -1.05, 1.05));
        assert_eq!(
            in_words(&flipped),
            "y negated, turned 28.65 degrees about z, scaled by 1.050, moved by (1.00, 0.00, 0.00) m"
        );
        assert_eq!(in_words(&Transform::IDENTITY), "none");
    }
}
