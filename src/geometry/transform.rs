//! Similarity transforms: a rotation, perhaps mirrored, a uniform scale and a translation.

use std::ops::Mul;

use nalgebra::{Matrix3, Quaternion, Rotation3, UnitQuaternion};

use super::Vector;

/// How far a stored rotation may be from a true one. Three printed decimals stay within it.
const ROTATION_TOLERANCE: f64 = 0.01;

/// `point_in_a = a_from_b * point_in_b`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transform {
    pub linear: Matrix3<f64>,
    pub translation: Vector,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        linear: Matrix3::new(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0),
        translation: Vector::new(0.0, 0.0, 0.0),
    };

    pub fn from_linear(linear: Matrix3<f64>) -> Self {
        Self { linear, ..Self::IDENTITY }
    }

    pub fn from_translation(translation: Vector) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// A turn by `axis_angle`'s length in radians, counter-clockwise about it.
    pub fn from_axis_angle(axis_angle: Vector) -> Self {
        Self::from_linear(Rotation3::new(axis_angle).into_inner())
    }

    pub fn from_yaw(yaw_rad: f64) -> Self {
        Self::from_axis_angle(Vector::z() * yaw_rad)
    }

    pub fn from_scales(scales: Vector) -> Self {
        Self::from_linear(Matrix3::from_diagonal(&scales))
    }

    pub fn from_quaternion_wxyz([w, x, y, z]: [f64; 4]) -> Self {
        let rotation = UnitQuaternion::from_quaternion(Quaternion::new(w, x, y, z));
        Self::from_linear(rotation.to_rotation_matrix().into_inner())
    }

    pub fn from_quaternion_xyzw([x, y, z, w]: [f64; 4]) -> Self {
        Self::from_quaternion_wxyz([w, x, y, z])
    }

    /// A row-major 3x4 matrix, taken as it is.
    pub fn from_rows(rows: &[f64; 12]) -> Self {
        Self {
            linear: Matrix3::from_fn(|row, column| rows[4 * row + column]),
            translation: Vector::new(rows[3], rows[7], rows[11]),
        }
    }

    /// A row-major 3x4 matrix that must be rigid. Rounding is taken out of its rotation.
    pub fn rigid_from_rows(rows: &[f64; 12]) -> Result<Self, String> {
        let stored = Self::from_rows(rows);
        let skew = (stored.linear.transpose() * stored.linear - Matrix3::identity()).norm();
        if !skew.is_finite() || skew > ROTATION_TOLERANCE || stored.is_mirrored() {
            return Err(format!(
                "the matrix is no rotation (its determinant is {:.3}, and its columns are {skew:.3} \
                 from orthonormal); expected a row-major [R | t]",
                stored.linear.determinant()
            ));
        }
        Ok(Self::from_quaternion_wxyz(stored.quaternion_wxyz())
            .with_translation(stored.translation))
    }

    pub fn rows(&self) -> [f64; 12] {
        std::array::from_fn(|index| match (index / 4, index % 4) {
            (row, 3) => self.translation[row],
            (row, column) => self.linear[(row, column)],
        })
    }

    pub fn quaternion_wxyz(&self) -> [f64; 4] {
        let rotation = Rotation3::from_matrix_unchecked(self.linear);
        let quaternion = UnitQuaternion::from_rotation_matrix(&rotation);
        [quaternion.w, quaternion.i, quaternion.j, quaternion.k]
    }

    /// The inverse of [`Self::from_axis_angle`], for a rigid transform.
    pub fn axis_angle(&self) -> Vector {
        let rotation = Rotation3::from_matrix_unchecked(self.linear);
        UnitQuaternion::from_rotation_matrix(&rotation).scaled_axis()
    }

    pub fn with_translation(self, translation: Vector) -> Self {
        Self { translation, ..self }
    }

    pub fn scale(&self) -> f64 {
        (self.linear.norm_squared() / 3.0).sqrt()
    }

    pub fn is_mirrored(&self) -> bool {
        self.linear.determinant() < 0.0
    }

    pub fn inverse(&self) -> Self {
        let linear = self.linear.transpose() * (3.0 / self.linear.norm_squared());
        Self { linear, translation: -(linear * self.translation) }
    }

    /// The angle of the rotation. It means nothing for a mirrored transform.
    pub fn angle_deg(&self) -> f64 {
        let rotation = self.linear / self.scale();
        // From sine and cosine both: the cosine alone loses half the digits of a small angle.
        let twice_sine = (rotation - rotation.transpose()).norm() / 2f64.sqrt();
        twice_sine.atan2(rotation.trace() - 1.0).to_degrees()
    }

    /// About how far apart the two transforms put a return at a usual range.
    pub fn gap_m(&self, other: &Self) -> f64 {
        const RANGE_M: f64 = 20.0;
        (self.translation - other.translation).norm()
            + RANGE_M * (self.linear - other.linear).norm()
    }

    /// The mean distance between where the two transforms put `points`; 0 if there are none.
    pub fn misfit(&self, other: &Self, points: &[Vector]) -> f64 {
        let sum: f64 = points.iter().map(|&point| (*self * point - *other * point).norm()).sum();
        sum / points.len().max(1) as f64
    }
}

/// The first three rows of a row-major 4x4 matrix.
pub fn upper_rows(matrix: &[f64; 16]) -> Result<[f64; 12], String> {
    if matrix[12..]
        .iter()
        .zip([0.0, 0.0, 0.0, 1.0])
        .all(|(found, expected)| (found - expected).abs() < 1e-3)
    {
        Ok(std::array::from_fn(|index| matrix[index]))
    } else {
        Err("the matrix's last row is not 0 0 0 1; if it is for row vectors, give its transpose"
            .into())
    }
}

/// Refuses a quaternion that is not of unit length to within rounding.
pub fn check_unit_length(quaternion: [f64; 4]) -> Result<(), String> {
    let length = Quaternion::from(quaternion).norm();
    if (length - 1.0).abs() <= ROTATION_TOLERANCE {
        Ok(())
    } else {
        Err(format!("the quaternion has length {length:.3}, not 1; are these the right columns?"))
    }
}

impl Mul for Transform {
    type Output = Self;

    fn mul(self, first: Self) -> Self {
        Self { linear: self.linear * first.linear, translation: self * first.translation }
    }
}

impl Mul<Vector> for Transform {
    type Output = Vector;

    #[inline]
    fn mul(self, point: Vector) -> Vector {
        self.linear * point + self.translation
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_quaternion_orders_differ() {
        let half = 0.5f64.sqrt();
        let about_z = Transform::from_quaternion_xyzw([0.0, 0.0, half, half]);
        assert!((about_z * Vector::x() - Vector::y()).norm() < 1e-12);
        let misread = Transform::from_quaternion_wxyz([0.0, 0.0, half, half]);
        assert!((misread * Vector::x() + Vector::x()).norm() < 1e-12);
    }

    #[test]
    fn a_scaled_mirror_inverts() {
        let there = Transform::from_yaw(0.3).with_translation(Vector::new(1.0, 2.0, 3.0))
            * Transform::from_scales(Vector::new(2.0, -2.0, 2.0));
        let point = Vector::new(5.0, -7.0, 1.0);
        assert!((there.inverse() * (there * point) - point).norm() < 1e-12);
    }

    #[test]
    fn small_and_large_angles_are_exact() {
        for degrees in [1e-6, 0.2, 90.0, 179.9999f64] {
            assert!(
                (Transform::from_yaw(degrees.to_radians()).angle_deg() - degrees).abs() < 1e-10
            );
        }
    }

    #[test]
    fn only_rotations_are_rigid() {
        let rigid = |scales| Transform::rigid_from_rows(&Transform::from_scales(scales).rows());
        assert!(rigid(Vector::repeat(1.0001)).is_ok());
        for scales in [[1.0, -1.0, 1.0], [1.1, 1.1, 1.1], [0.0; 3], [f64::NAN; 3]] {
            assert!(rigid(scales.into()).is_err(), "{scales:?}");
        }
    }
}
