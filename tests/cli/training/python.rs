//! The constant subset of Python, and mmengine's bases.

use serde_json::{Value, json};

use super::Folder;

fn x(text: &str) -> Value {
    Folder::with(&[("a.py", text)]).resolved("a.py")["x"].take()
}

#[test]
fn constants_have_pythons_values() {
    for (text, expected) in [
        (
            "x = [7 // -2, -7 % 3, 7 / 2, 2 ** -1, 1 // 0.1, int(-2.7)]",
            json!([-4, 2, 3.5, 0.5, 9.0, -2]),
        ),
        ("x = [i * j for i in range(1, 4) for j in (1, 10) if i != 2]", json!([1, 10, 3, 30])),
        (
            "a = [0, 1, 2, 3]\nx = a[::-2] + a[1:-1] + [a[-1], len(a), sum(a)]",
            json!([3, 1, 1, 2, 3, 4, 6]),
        ),
        ("n = 2.0\nx = f'{n}-' + '{}.pkl'.format(3),", json!(["2.0-3.pkl"])),
        ("a = dict(p=1)\nx = dict(q=None, **a) if 'p' in a else 0", json!({"q": null, "p": 1})),
        ("import math\nx = math.pi / 4", json!(std::f64::consts::FRAC_PI_4)),
        ("\u{feff}a = [1]\r\nx = dict(p=a)\r\na += [2]\r\na.insert(0, 3)", json!({"p": [3, 1, 2]})),
        (
            "x = [dict(p=1), dict(p=2)]\nfor t in x:\n  if t['p'] > 1: t['p'] = 0",
            json!([{"p": 1}, {"p": 0}]),
        ),
        ("x = [1]\nprint(x)\ny = np.array(x)\nz = mine(3)", json!([1])),
    ] {
        assert_eq!(x(text), expected, "{text}");
    }
}

#[test]
fn what_unknown_code_may_have_changed_is_unknown() {
    for change in [
        "mine(x)",
        "x.reverse()",
        "list.append(x, 1)",
        "x[mine()] = 1",
        "y = x[mine()]\ny['p'] = 2",
        "y = dict(inner=x)\nmine(y)",
        "if mine(): x = 1",
        "while True: x.pop()",
        "for t in x:\n  break\n  t['p'] = 2",
        "[t.clear() for t in x]",
        "def f(): x.pop()\nf()",
        "def f():\n  global x\n  x = 1\nf()",
        "f = lambda: x.pop()\nf()",
        "exec('x = 1')",
        "from mine import *",
        "x = 10 ** 10 ** 10",
    ] {
        let found = x(&format!("x = [dict(p=1)]\n{change}"));
        assert!(found.to_string().contains("<unknown"), "{change}: {found}");
    }
}

#[test]
fn an_unknown_changes_with_its_source_and_its_inputs_only() {
    let first = x("k = 1\nx = mine(k)");
    assert_eq!(first, x("other = 5\n\nk = 1\nx = mine(k)"));
    assert_ne!(first, x("k = 2\nx = mine(k)"));
    assert_ne!(first, x("k = 1\nx = yours(k)"));
}

#[test]
fn nothing_is_run() {
    let folder = Folder::with(&[("a.py", "x = open('made', 'w')")]);
    assert_eq!(folder.resolved("a.py")["x"], "<unknown: open('made', 'w')>");
    assert!(!folder.path("made").exists());
}

#[test]
fn bases_merge_as_mmengine_merges_them() {
    let base = "a = dict(p=1, q=[1, 2], r=dict(s=1))\nb = dict(p=1)";
    let child = "_base_ = ['../base/one.py']
a = dict(q=[3], r=dict(_delete_=True, t={{_base_.b.p}}))
_base_.b.p = 5";
    let imports = "with read_base():\n  from ..base.one import *\nfrom lib import Thing
a.update(r=dict(t=Thing))\nb = dict(q=2)";
    let folder = Folder::with(&[("base/one.py", base), ("m/a.py", child), ("m/b.py", imports)]);
    let merged = json!({"a": {"p": 1, "q": [3], "r": {"t": 1}}, "b": {"p": 5}});
    assert_eq!(folder.resolved("m/a.py"), merged);
    let imported =
        json!({"a": {"p": 1, "q": [1, 2], "r": {"s": 1, "t": "lib.Thing"}}, "b": {"q": 2}});
    assert_eq!(folder.resolved("m/b.py"), imported);
}

#[test]
fn faulty_files_are_refused_at_their_line() {
    let folder =
        Folder::with(&[("one.py", "k = 1"), ("two.py", "k = 2"), ("b.py", "_base_ = 'a.py'")]);
    for (text, parts) in [
        ("\n_base_ = '../one.py'", ["a.py:2", "did you mean `one.py`?", "a.py -> ../one.py"]),
        ("_base_ = 'b.py'", ["b.py:1", "circular", "a.py -> b.py -> a.py"]),
        ("_base_ = ['one.py', 'two.py']", ["`k`", "one.py:1", "two.py:1"]),
        ("a = '''\n'''\nb = [1,\n2", ["a.py:3", "not valid Python", "bracket"]),
        ("a = 1\nb = = 2", ["a.py:2", "not valid Python", "xpected"]),
    ] {
        folder.write("a.py", text);
        folder.assert_refused(&["a.py"], &parts);
    }
}
