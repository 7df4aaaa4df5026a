//! `run` belongs to the Python package, whose tests cover the rest.

use crate::harness::*;

#[test]
fn the_native_command_takes_the_options_and_says_to_install_with_pip() {
    let folder = Folder::with(&[("train.py", "")]);
    let words = ["run", "--samples=5", "--format=json", "train.py", "--its-own", "--threads=x"];
    folder.run(&words).assert_refused(&["install lidar-audit with pip"]);
}
