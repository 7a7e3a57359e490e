//! The modules that a script asks for.

use frontends::Constant;
use frontends::tree::{ExprId, ExprKind, Tree};

/// A call of `require`.
pub struct Require {
    /// None if it is computed.
    pub name: Option<String>,
    /// Where the call starts in the source.
    pub offset: usize,
    /// It is `pcall(require, name)`, so the script expects that the module may be absent.
    pub is_protected: bool,
}

/// Whether the expression is a variable of that name, or that field of `_G`.
fn is_named(tree: &Tree, expression: ExprId, name: &str) -> bool {
    match tree[expression].kind {
        ExprKind::Variable(own, _) | ExprKind::Key(own) => tree.string(own) == name.as_bytes(),
        ExprKind::Index { table, key } => is_named(tree, key, name) && is_globals(tree, table),
        _ => false,
    }
}

fn is_globals(tree: &Tree, expression: ExprId) -> bool {
    matches!(tree[expression].kind, ExprKind::Variable(name, _) if tree.string(name) == b"_G")
}

pub fn find(tree: &Tree) -> impl Iterator<Item = Require> {
    tree.expressions.iter().filter_map(|call| {
        let ExprKind::Call { callee, ref arguments } = call.kind else { return None };
        let (argument, is_protected) = match **arguments {
            [name, ..] if is_named(tree, callee, "require") => (name, false),
            [function, name, ..]
                if is_named(tree, callee, "pcall") && is_named(tree, function, "require") =>
            {
                (name, true)
            }
            _ => return None,
        };
        let name = match tree[argument].kind {
            ExprKind::Literal(Constant::Str(name)) => Some(String::from_utf8_lossy(tree.string(name)).into()),
            _ => None,
        };
        Some(Require { name, offset: tree.tokens[call.first as usize].start as usize, is_protected })
    })
}
