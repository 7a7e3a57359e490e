//! Every difference between versions, each with a name and one row.
//!
//! A row gives the value on 5.1 to 5.5 as their stock builds behave. A row that stands for a deprecated
//! compatibility option adds `strict VALUE`, which replaces it on every version under `--strict`. A dialect has
//! the value of 5.1, unless the row adds `wow VALUE` or `luajit VALUE`. The latter holds for both builds of LuaJIT, and
//! `luajit_52 VALUE` only for the one with the 5.2 mode.

use crate::{Dialect, LuaVersion};

/// One row of a table of rules, for listings.
#[derive(Clone, Debug)]
pub struct Row {
    /// The name of the field.
    pub name: &'static str,
    /// Its documentation.
    pub doc: &'static str,
    /// Its value on each version, oldest first.
    pub values: [String; 5],
    /// Its value in each dialect that departs from 5.1.
    pub dialects: Vec<(Dialect, String)>,
}

macro_rules! rules {
    (
        $(#[$table_doc:meta])*
        $table:ident {
            $(
                $(#[doc = $doc:literal])+
                $name:ident: $type:ty = $values:expr
                    $(, strict $strict:expr)? $(, wow $wow:expr)? $(, luajit $luajit:expr)?
                    $(, luajit_52 $luajit_52:expr)?;
            )*
        }
    ) => {
        $(#[$table_doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $table {
            $($(#[doc = $doc])+ pub $name: $type,)*
        }

        impl $table {
            #[allow(unused_variables, reason = "a table may have no compatibility options")]
            pub(super) const fn new(
                version: $crate::LuaVersion,
                dialect: Option<$crate::Dialect>,
                strict: bool,
            ) -> Self {
                Self {
                    $($name: {
                        let values: [$type; 5] = $values;
                        $(let values: [$type; 5] = if strict { [$strict; 5] } else { values };)?
                        #[allow(unreachable_patterns, reason = "the 5.2 mode may override a value of LuaJIT's")]
                        match dialect {
                            $(Some($crate::Dialect::Wow) => $wow,)?
                            $(Some($crate::Dialect::LuaJit52) => $luajit_52,)?
                            $(Some($crate::Dialect::LuaJit | $crate::Dialect::LuaJit52) => $luajit,)?
                            _ => values[version as usize],
                        }
                    },)*
                }
            }

            pub(super) fn rows() -> Vec<$crate::rules::Row> {
                let columns: Vec<_> = <$crate::Dialect as strum::IntoEnumIterator>::iter()
                    .map(|dialect| (dialect, Self::new($crate::LuaVersion::V51, Some(dialect), false)))
                    .collect();
                vec![$({
                    let values: [$type; 5] = $values;
                    let values = values.map(|value| format!("{value:?}"));
                    let dialects = columns.iter().map(|(dialect, column)| (*dialect, format!("{:?}", column.$name)));
                    $crate::rules::Row {
                        dialects: dialects.filter(|(_, value)| *value != values[0]).collect(),
                        name: stringify!($name),
                        doc: concat!($($doc),+).trim_ascii(),
                        values,
                    }
                },)*]
            }
        }
    };
}

macro_rules! tables {
    ($($(#[$doc:meta])* $module:ident: $table:ident,)*) => {
        $(pub mod $module;)*

        /// The rules of one version, by area.
        #[derive(Clone, Copy, Debug)]
        pub struct Rules {
            /// The version, for messages, opcode sets and the availability of library functions.
            pub version: LuaVersion,
            /// The dialect, if it is one.
            pub dialect: Option<Dialect>,
            /// Whether the stock build's deprecated compatibility options are off.
            pub strict: bool,
            $($(#[$doc])* pub $module: $module::$table,)*
        }

        impl Rules {
            /// The rules of `version`'s stock build, or with `strict` of one without compatibility options.
            pub const fn new(version: LuaVersion, strict: bool) -> Self {
                Self::of_column(version, None, strict)
            }

            /// The rules of a dialect.
            pub const fn of_dialect(dialect: Dialect) -> Self {
                Self::of_column(LuaVersion::V51, Some(dialect), false)
            }

            const fn of_column(version: LuaVersion, dialect: Option<Dialect>, strict: bool) -> Self {
                Self { version, dialect, strict, $($module: $module::$table::new(version, dialect, strict),)* }
            }

            /// Every row, with the name of its area.
            pub fn rows() -> Vec<(&'static str, Row)> {
                let areas = [$((stringify!($module), $module::$table::rows()),)*];
                areas.into_iter().flat_map(|(area, rows)| rows.into_iter().map(move |row| (area, row))).collect()
            }
        }
    };
}

tables! {
    /// Source text and the code compiled from it.
    syntax: SyntaxRules,
    /// Arithmetic, and numbers as text.
    number: NumberRules,
    /// Running code: operators, calls, errors, tables and the collector.
    runtime: RuntimeRules,
    /// The `string`, `utf8`, `math` and `table` libraries.
    data: DataRules,
    /// The basic, `coroutine`, `debug` and `package` libraries, and argument checks.
    library: LibraryRules,
    /// The `io` and `os` libraries.
    system: SystemRules,
    /// The `lua` command.
    command: CommandRules,
    /// The binary interface that C modules are built against.
    abi: AbiRules,
}
