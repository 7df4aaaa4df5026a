//! `_BASE_CONFIG_`, merged as OpenPCDet merges it.

use std::path::{Path, PathBuf};

use crate::support::error::Result;
use crate::training::chain::Chain;
use crate::training::tree::{Node, Shape, Table};
use crate::training::{folders, yaml};

pub const BASE_KEY: &str = "_BASE_CONFIG_";

/// The merged config, and the folder that its paths start at.
pub fn read(path: &Path) -> Result<(Node, PathBuf)> {
    Chain::default().read(path, |chain, text, start| {
        let root = yaml::parse(text, start, &chain.budget)?;
        let mut candidates = working_folders(path);
        let landmark = first_text(&root, BASE_KEY).or_else(|| {
            // A data folder far above the config would be a coincidence.
            candidates.drain(1.min(candidates.len() - 1)..candidates.len() - 1);
            first_text(&root, "DATA_PATH")
        });
        let folder = folders::holding(&candidates, landmark.unwrap_or_default());
        Ok((merged(None, root, &folder, chain)?, folder))
    })
}

/// Training runs from the folder that holds `cfgs/`, or in some forks from the one above it.
/// Without such a folder, it is one above the config, or the current one.
fn working_folders(config: &Path) -> Vec<PathBuf> {
    let above = folders::above(config);
    let mut nearby = above.iter().flat_map(|folder| [folder.clone(), folder.join("tools")]);
    match nearby.find(|folder| folder.join("cfgs").is_dir()) {
        Some(tools) => vec![tools.clone(), folders::joined(&tools, "..")],
        None => above.into_iter().chain([PathBuf::new()]).collect(),
    }
}

fn first_text<'a>(node: &'a Node, wanted: &str) -> Option<&'a str> {
    node.entries().find_map(
        |(key, item)| if key == wanted { item.text().ok() } else { first_text(item, wanted) },
    )
}

/// Tables merge key by key, and anything else is replaced whole.
fn merged(under: Option<Node>, over: Node, folder: &Path, chain: &mut Chain) -> Result<Node> {
    let Shape::Table(mut own) = over.shape else { return Ok(over) };
    let mut table = under.map(into_table).unwrap_or_default();
    if let Some(written) = own.shift_remove(BASE_KEY) {
        table.extend(into_table(base(&written, folder, chain)?));
    }
    for (key, item) in *own {
        let under = table.get_mut(&key).map(|slot| Node {
            shape: std::mem::replace(&mut slot.shape, Shape::Null),
            source: slot.source.clone(),
        });
        table.insert(key, merged(under, item, folder, chain)?);
    }
    Ok(Node { shape: Shape::table(table), source: over.source })
}

fn base(written: &Node, folder: &Path, chain: &mut Chain) -> Result<Node> {
    let path = chain.base(folder, written.text()?, &written.source)?;
    chain.read(&path, |chain, text, start| {
        let root = yaml::parse(text, start, &chain.budget)?;
        // OpenPCDet merges no base of a base, so that one is only followed to find a circle.
        let exists = |next: &&Node| next.text().is_ok_and(|next| folder.join(next).is_file());
        if let Some(next) = root.get(BASE_KEY).filter(exists) {
            base(next, folder, chain)?;
        }
        Ok(root)
    })
}

fn into_table(node: Node) -> Table<Node> {
    if let Shape::Table(table) = node.shape { *table } else { Table::new() }
}
