//! The syntax tree: its spans, and what its names refer to.

use moonphase_frontends::LoadOptions;
use moonphase_frontends::tree::{Binding, Block, ExprKind, StatementKind, Tree};
use semantics::{LuaVersion, Rules};

fn parse(source: &str, version: LuaVersion) -> Tree {
    Tree::parse(source.as_bytes(), 0, &LoadOptions::new(&Rules::new(version, false), b"=test")).unwrap()
}

fn statements<'a>(source: &'a str, tree: &Tree, block: &Block) -> Vec<&'a str> {
    block
        .statements
        .iter()
        .map(|statement| &source[tree.span(statement.first, statement.last).range()])
        .collect()
}

#[test]
fn expressions_know_their_text() {
    let source = "return -(a.b --[[ ] ]] 'x') .. ({k=1, [2]=...}):m(0x1F)\r\n-- end";
    let tree = parse(source, LuaVersion::V54);
    let texts: Vec<_> =
        tree.expressions.iter().map(|e| &source[tree.span(e.first, e.last).range()]).collect();
    assert_eq!(
        texts[..7],
        ["a", "b", "a.b", "'x'", "a.b --[[ ] ]] 'x'", "(a.b --[[ ] ]] 'x')", "-(a.b --[[ ] ]] 'x')"]
    );
    assert_eq!(
        texts[7..],
        [
            "k",
            "1",
            "2",
            "...",
            "{k=1, [2]=...}",
            "({k=1, [2]=...})",
            "m",
            "({k=1, [2]=...}):m",
            "0x1F",
            "({k=1, [2]=...}):m(0x1F)",
            &source[7..55]
        ]
    );
}

#[test]
fn statements_know_their_text() {
    let parts = [
        "::a::",
        ";",
        "::b::",
        "do end",
        "if x then goto a else do end end",
        "global <const> *",
        "global f = 1",
        "global function g() end",
        "repeat local z until z",
    ];
    let source = parts.join("\n");
    let tree = parse(&source, LuaVersion::V55);
    assert_eq!(statements(&source, &tree, &tree.main), parts);
    let StatementKind::If { branches, otherwise: Some(otherwise) } = &tree.main.statements[4].kind else {
        panic!()
    };
    assert_eq!(statements(&source, &tree, &branches[0].1), ["goto a"]);
    assert_eq!(statements(&source, &tree, otherwise), ["do end"]);
    assert!(
        matches!(&tree.main.statements[6].kind, StatementKind::Global { values, .. } if values.len() == 1)
    );
}

#[test]
fn spans_pass_the_pieces_of_the_input() {
    let source = "x = 'abcdefg'\n".repeat(10_000);
    let tree = parse(&source, LuaVersion::V51);
    assert!(statements(&source, &tree, &tree.main).iter().all(|&text| text == "x = 'abcdefg'"));
}

#[test]
fn names_follow_the_scopes_of_the_version() {
    let source = "local a = a; for i = i, a do a = i end; function f(_ENV, ...) return arg, i end";
    let bindings = |version| {
        let tree = parse(source, version);
        let letter = |binding| match binding {
            Binding::Local(_) => 'l',
            Binding::Global => 'g',
            Binding::Environment(_) => 'e',
        };
        let variables = tree.expressions.iter().filter_map(|e| match e.kind {
            ExprKind::Variable(_, binding) => Some(letter(binding)),
            _ => None,
        });
        variables.collect::<String>()
    };
    assert_eq!(bindings(LuaVersion::V51), "gglllglg");
    assert_eq!(bindings(LuaVersion::V52), "gglllgee");
}
