//! Finds the training datasets inside their wrappers.

use crate::training::steps::is_among;
use crate::training::tree::{Node, Shape};

/// These are built from their inner datasets alone. A `pipeline` on one is left over from a base.
const WITHOUT_PIPELINE: &str = "CBGSDataset ClassBalancedDataset ConcatDataset RepeatDataset";
/// This runs its own `pipeline` after its dataset's.
const WITH_PIPELINE: &str = "MultiImageMixDataset";

pub struct Dataset<'a> {
    pub node: &'a Node,
    /// As `training_dataset` takes it.
    pub path: String,
    /// Those that its samples go through, in order.
    pub pipelines: Vec<&'a Node>,
}

#[derive(Default)]
pub struct Unwrapped<'a> {
    pub datasets: Vec<Dataset<'a>>,
    /// Pipelines that training never runs.
    pub leftovers: Vec<&'a Node>,
}

impl<'a> Unwrapped<'a> {
    /// `outer` has the pipelines of the wrappers around `node`.
    pub fn add(&mut self, node: &'a Node, path: String, outer: &[&'a Node]) {
        if let Some(items) = node.shape.items() {
            let numbered = items.iter().enumerate();
            return numbered.for_each(|(at, item)| self.add(item, format!("{path}[{at}]"), outer));
        }
        let class = node.need("type").and_then(Node::class_name).unwrap_or_default();
        let own = node.get("pipeline");
        let with_own: Vec<_> = own.into_iter().chain(outer.iter().copied()).collect();
        let keys = if class == "ConcatDataset" {
            ["datasets", "dataset"]
        } else {
            ["dataset", "datasets"]
        };
        let inner = keys.into_iter().find_map(|key| Some((key, node.get(key)?)));
        let Some((key, inner)) = inner.filter(|_| matches!(node.shape, Shape::Table(_))) else {
            return self.datasets.push(Dataset { node, path, pipelines: with_own });
        };
        // Any other wrapper's pipeline is neither played nor ignored, and so is listed as unknown.
        self.leftovers.extend(own.filter(|_| is_among(class, WITHOUT_PIPELINE)));
        let pipelines = if class == WITH_PIPELINE { &with_own } else { outer };
        self.add(inner, format!("{path}.{key}"), pipelines);
    }
}
