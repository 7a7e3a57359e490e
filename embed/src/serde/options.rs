//! The choices of a conversion through serde.

macro_rules! options {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident = $default:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: bool,)*
        }

        impl $name {
            /// The defaults.
            pub const fn new() -> $name {
                $name { $($field: $default,)* }
            }

            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
                #[must_use]
                pub const fn $field(self, $field: bool) -> $name {
                    $name { $field, ..self }
                }
            )*
        }

        impl Default for $name {
            fn default() -> $name {
                $name::new()
            }
        }
    };
}

options! {
    /// How Rust values become Lua values.
    SerializeOptions {
        /// Sequences get the [metatable of arrays](crate::Lua::array_metatable). It is on by default.
        set_array_metatable = true,
        /// `None` is [null](crate::Value::NULL), rather than `nil`. It is on by default.
        serialize_none_to_null = true,
        /// `()` and unit structs are null, rather than `nil`. It is on by default.
        serialize_unit_to_null = true,
        /// An integer that no Lua number is exactly is an error, rather than the nearest float.
        deny_inexact_integers = false,
        /// Where `serde_json` has the feature `arbitrary_precision`, its numbers are numbers, rather than tables.
        detect_serde_json_arbitrary_precision = false,
    }
}

options! {
    /// How Lua values are read.
    DeserializeOptions {
        /// A function, a coroutine or plain userdata is an error, rather than left out. It is on by default.
        deny_unsupported_types = true,
        /// A table within itself is an error, rather than left out. It is on by default.
        deny_recursive_tables = true,
        /// Keys come in order: booleans, numbers, then strings.
        sort_keys = false,
        /// An empty table is a sequence, rather than a map.
        encode_empty_tables_as_array = false,
        /// A table whose keys are all positive integers is a sequence with nulls, unless most of it would be those.
        detect_mixed_tables = false,
    }
}
