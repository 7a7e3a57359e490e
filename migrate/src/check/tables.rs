//! Constructors whose tables LuaJIT makes otherwise.

use frontends::tree::{ExprId, ExprKind, Field};

use super::File;
use crate::Rule;
use crate::finding::{Difference, Remedy};
use crate::known::Known;
use crate::pair::differs;

impl File<'_> {
    /// `list` is asked for its border, which `helper` would take to be its last item.
    pub(super) fn holes_difference(&self, list: ExprId, helper: &'static str) -> Option<Difference> {
        (self.pair.sizes_arrays_otherwise() && matches!(self.known(list), Known::Table(_))).then_some(())?;
        let ExprKind::Table(fields) = &self.tree[self.origin(list)].kind else { return None };
        let items: Vec<_> =
            fields.iter().filter(|field| field.key.is_none()).map(|field| field.value).collect();
        let (&last, others) = items.split_last()?;
        let has_hole =
            others.iter().any(|&item| self.known(item) == Known::Nil) && self.known(last) != Known::Nil;
        (has_hole || matches!(self.tree[last].kind, ExprKind::Varargs)).then_some(())?;
        let (with, without) =
            ("may stop at a nil among the items", "goes on to the last item, unless that is nil");
        let stops = self.pair.old.runtime.open_list_leaves_spare;
        let remedy = if stops { Remedy::None } else { Remedy::call(helper) };
        Some(Difference::by_rule(Rule::Border, stops, with, without).certain_if(false).cured_by(remedy))
    }

    pub(super) fn repeated_key_difference(&self, fields: &[Field]) -> Option<Difference> {
        differs!(self.pair, syntax.later_field_replaces_item).then_some(())?;
        let mut items = 0;
        let repeats = fields.iter().any(|field| {
            items += i64::from(field.key.is_none());
            field.key.and_then(|key| self.known(key).whole()).is_some_and(|key| (1..=items).contains(&key))
        });
        let keeps_later = self.pair.old.syntax.later_field_replaces_item;
        repeats.then(|| {
            Difference::by_rule(Rule::RepeatedKey, keeps_later, "keeps the later value", "keeps the item")
                .certain_if(false)
        })
    }
}
