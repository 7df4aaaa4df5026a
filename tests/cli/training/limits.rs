//! Input that would take the stack, the memory or the afternoon.

use super::Folder;

#[track_caller]
fn assert_past(name: &str, text: &str, limit: &str) {
    Folder::with(&[(name, text)]).assert_refused(&["--resolved", name], &[name, limit]);
}

#[test]
fn computed_values_are_bounded() {
    for text in [
        "x = [0] * 10 ** 9".into(),
        "x = 'ab' * 10 ** 18".into(),
        "x = range(10 ** 12)".into(),
        "r = range(999)\nx = [0 for a in r for b in r for c in r if False]".into(),
        "r = range(999)\nfor a in r:\n for b in r:\n  for c in r: pass".into(),
        "x = 'a'\n".to_owned() + &"x = x + x\n".repeat(60),
        "x = 0\n".to_owned() + &"x = [x, x]\n".repeat(60),
    ] {
        assert_past("a.py", &text, "1000000 values");
    }
    let within = Folder::with(&[("a.py", "x = len([0] * 10 ** 5)")]);
    assert_eq!(within.resolved("a.py")["x"], 100_000);
}

#[test]
fn python_nesting_is_bounded() {
    for piece in ["[", "-", "1 + ", "a.", "lambda a, b: ", "1 if a else ", "f'{", "not "] {
        assert_past("a.py", &format!("x = {}1", piece.repeat(100_000)), "200 levels");
    }
    assert_past("a.py", &format!("x = a{}", "()".repeat(100_000)), "200 levels");
    assert_past("a.py", "x = []\nx.append(x)", "64 levels");
    assert_past("a.py", &("x = 0\n".to_owned() + &"x = [x]\n".repeat(100_000)), "64 levels");
    let within = Folder::with(&[("a.py", &format!("x = {}1", "1 + ".repeat(190)))]);
    assert_eq!(within.resolved("a.py")["x"], 191);
}

#[test]
fn yaml_nesting_and_aliases_are_bounded() {
    let aliases = |count: usize, items: &str| {
        let line = |n| format!("a{n}: &a{n} [{}]\n", items.replace('*', &format!("*a{}", n - 1)));
        "a0: &a0 1\n".to_owned() + &(1..count).map(line).collect::<String>()
    };
    assert_past("a.yaml", &aliases(40, "*, *, *"), "1000000 values");
    assert_past("a.yaml", &aliases(100, "*"), "64 levels");
    assert_past("a.yaml", &("- ".repeat(100_000) + "1"), "64 levels");
    assert_past("a.yaml", "a: &a [*a]", "own anchor");
    assert_eq!(Folder::with(&[("a.yaml", &aliases(3, "*, *"))]).resolved("a.yaml")["a2"][1][1], 1);
}

#[test]
fn bases_are_bounded_in_depth_and_number() {
    let folder = Folder::with(&[("deep40.py", "x = 1"), ("wide20.py", "")]);
    for level in 0..40 {
        folder.write(&format!("deep{level}.py"), format!("_base_ = 'deep{}.py'", level + 1));
    }
    for level in 0..20 {
        folder.write(&format!("wide{level}.py"), format!("_base_ = ['wide{}.py'] * 2", level + 1));
    }
    folder.assert_refused(&["deep0.py"], &["32 in a chain"]);
    folder.assert_refused(&["wide0.py"], &["256 files"]);
    assert_eq!(folder.resolved("deep9.py")["x"], 1);
}
