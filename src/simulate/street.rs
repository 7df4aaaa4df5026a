//! A street along x that a side street crosses and a wall closes, made of boxes on level ground.

use rand::RngExt;

use crate::geometry::Vector;
use crate::support::random;

#[derive(Clone, Copy)]
pub struct Block {
    pub low: Vector,
    pub high: Vector,
}

impl Block {
    /// Stands on the ground, centred on `[x, y]`.
    pub fn standing([x, y]: [f64; 2], [length, width, height]: [f64; 3]) -> Self {
        let half = Vector::new(length, width, 0.0) / 2.0;
        let centre = Vector::new(x, y, 0.0);
        Self { low: centre - half, high: centre + half + Vector::z() * height }
    }

    /// How far along the ray it is first hit, from outside.
    pub fn hit(&self, origin: &Vector, direction: &Vector) -> Option<f64> {
        let [a, b] = [self.low, self.high].map(|corner| (corner - origin).component_div(direction));
        let (enter, leave) = (a.inf(&b).max(), a.sup(&b).min());
        (0.0 < enter && enter <= leave).then_some(enter)
    }
}

const CAR: [f64; 3] = [4.4, 1.8, 1.5];
/// The stretches of x on either side of the side street.
const CITY_BLOCKS: [(f64, f64); 2] = [(-60.0, 22.0), (44.0, 72.0)];

pub struct Street {
    fixed: Vec<Block>,
}

impl Street {
    pub fn new(seed: u64) -> Self {
        let mut random = random::keyed(seed, &["street"]);
        let mut between = |low: f64, high: f64| random.random_range(low..high);
        let mut fixed = vec![Block::standing([78.0, 0.0], [8.0, 70.0, 12.0])];
        for side in [-1.0, 1.0] {
            fixed.push(Block::standing([33.0, side * 58.0], [60.0, 8.0, 10.0]));
            for (start, end) in CITY_BLOCKS {
                let mut x = end;
                while x > start + 6.0 {
                    let (length, front, depth) = (
                        between(7.0, 15.0).min(x - start),
                        between(10.0, 14.0),
                        between(14.0, 30.0),
                    );
                    let centre = x - length / 2.0;
                    fixed.push(Block::standing(
                        [centre, side * (front + depth / 2.0)],
                        [length, depth, between(5.0, 14.0)],
                    ));
                    fixed.push(Block::standing(
                        [x - between(0.0, 3.0), side * 8.5],
                        [0.5, 0.5, 6.0],
                    ));
                    if between(0.0, 1.0) < 0.7 {
                        fixed.push(Block::standing([centre - 3.0, side * 6.3], CAR));
                    }
                    x -= length + between(0.0, 4.0);
                }
            }
        }
        Self { fixed }
    }

    /// With a car that drives ahead and one that comes the other way.
    pub fn at(&self, time_s: f64) -> Vec<Block> {
        let moving = [[26.0 + 7.0 * time_s, -2.0], [20.0 - 8.0 * time_s, 2.5]];
        self.fixed
            .iter()
            .copied()
            .chain(moving.map(|centre| Block::standing(centre, CAR)))
            .collect()
    }
}
