//! Audit configs as people write them, well and badly.

use crate::harness::*;

fn config(rest: &str) -> Folder {
    Folder::with(&[(
        "a.toml",
        &format!("[dataset]\npath = '{}'\n{rest}", own("sample_scans/once")),
    )])
}

#[test]
fn an_error_points_at_its_line_and_says_the_mend() {
    let cases: [(&str, &[&str]); 20] = [
        ("[rays]\ncuont = 5", &["a.toml:4", "did you mean `count`?"]),
        ("\n[gate]\nallow = []", &["a.toml:4", "did you mean `gates`?"]),
        ("[pairs]\nmask = 'ray'", &["a.toml:4", "belongs under `[rays]`"]),
        ("[rays]\nmask = 'segmnet'", &["a.toml:4", "did you mean `segment`?"]),
        ("[rays]\ncount = 0", &["a.toml:4", "from 1"]),
        ("[rays]\nvolume = [5, 5, 5, -5, -5, -5]", &["a.toml:4", "xmin"]),
        ("[rays]\ncount = 5 6", &["a.toml:4", "not valid TOML"]),
        ("[gates]\nmax_target_error_m = nan", &["a.toml:4", "finite"]),
        ("[gates]\nmin_valid_share = 25", &["a.toml:4", "from 0 to 1"]),
        ("[gates]\nallow = ['time-gap']\ndeny = ['time-gap']", &["a.toml:4", "denied too"]),
        ("[pose]\nconvention = 'corected'", &["a.toml:4", "did you mean `corrected`?"]),
        ("[conventions]\nx = [\n'applied-twice',\n'droped']", &["a.toml:6", "`droped`"]),
        ("[conventions]\nx = ['applied-twice', 'world-axes']", &["a.toml:4", "keep one"]),
        ("[conventions]\nx = ['extrinsic-omitted']", &["a.toml:4", "needs an extrinsic"]),
        ("[conventions]\ncorrected = ['applied-twice']", &["a.toml:4", "fixed meaning"]),
        (
            "[augmentation]\nsteps = [\n{ scale = [1, 1] },\n{ rotate_rad = [-45, 45] }]",
            &["a.toml:6", "degrees?"],
        ),
        ("split = 'trian'", &["a.toml:3", "did you mean `train`?"]),
        ("sequences = ['000003']", &["a.toml:3", "no sequence `000003`"]),
        ("version = 'v1.0-mini'", &["a.toml:3", "does not take this key"]),
        ("[pairs]\nonly = ['17']", &["a.toml:4", "`17` is no frame"]),
    ];
    for (rest, parts) in cases {
        config(rest).run(&["check", "a.toml"]).assert_refused(parts);
    }
}

#[test]
fn a_bad_target_or_setting_is_named() {
    let folder = config("");
    folder.write("empty.toml", "");
    folder.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    let cases: [(&[&str], &[&str]); 7] = [
        (&["a.toml", "--set", "rays.mask=cone"], &["--set rays.mask=cone", "`endpoint`"]),
        (&["a.toml", "--set", "rays.count"], &["KEY=VALUE"]),
        (&["a.toml", "--shard", "2/2"], &["from 0"]),
        (&["b.toml"], &["b.toml", "no such file"]),
        (&["empty.toml"], &["empty.toml", "dataset.path"]),
        (&["deep.toml"], &["deep.toml:1"]),
        (&[&own("sample_scans/nuscenes/v1.0-mini")], &["did you mean", "sample_scans/nuscenes?"]),
    ];
    for (arguments, parts) in cases {
        folder.run(&[&["check"], arguments].concat()).assert_refused(parts);
    }
    folder.run(&["explain", "time-gaps"]).assert_refused(&["did you mean `time-gap`?"]);
}

#[cfg(unix)]
#[test]
fn a_config_as_an_editor_saves_it_gives_the_same_report() {
    let clean = config("[pairs]\noffsets = [2]\n[rays]\nmask = 'endpoint-xy'").check("a.toml", &[]);
    let folder = Folder::with(&[("my configs/x", "")]);
    std::os::unix::fs::symlink(own("sample_scans/once"), folder.path("données d'été")).unwrap();
    let text = "\u{feff}[dataset]\r\npath = \"~/données d'été/\"\r\nformat = 'ONCE'\r\nsplit = 'Train'\r\n\
        [pairs]\r\noffsets = 2\r\n[rays]\r\nmask = 'Endpoint_XY'\r\n";
    folder.write("my configs/utf8.toml", text);
    folder.write(
        "my configs/utf16.toml",
        Vec::from_iter(text.replace('~', "..").encode_utf16().flat_map(u16::to_le_bytes)),
    );
    for name in ["my configs/utf8.toml", "my configs/utf16.toml"] {
        assert_eq!(folder.check(name, &[])["pairs"], clean["pairs"]);
    }
}
