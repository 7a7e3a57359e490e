//! The settings of one instance of the module, and the functions that read and change them.

use std::cell::{Cell, RefCell};

use stdlib::kit::*;

/// What to write for NaN and the infinities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NonFinite {
    Refuse,
    Name,
    Null,
}

#[derive(Clone, Copy)]
pub struct Choices {
    pub sparse_is_object: bool,
    pub sparse_ratio: i32,
    pub sparse_safe: i32,
    pub encode_depth: i32,
    pub decode_depth: i32,
    pub precision: i32,
    pub non_finite: NonFinite,
    pub reads_invalid_numbers: bool,
    pub reads_comments: bool,
    pub empty_is_object: bool,
    pub marks_arrays: bool,
    pub escapes_slash: bool,
    pub skips_unsupported: bool,
    /// Only reported: buffers are always reused.
    keeps_buffer: bool,
}

impl Default for Choices {
    fn default() -> Self {
        Choices {
            sparse_is_object: false,
            sparse_ratio: 2,
            sparse_safe: 10,
            encode_depth: 1000,
            decode_depth: 1000,
            precision: 14,
            non_finite: NonFinite::Refuse,
            reads_invalid_numbers: true,
            reads_comments: false,
            empty_is_object: true,
            marks_arrays: false,
            escapes_slash: true,
            skips_unsupported: false,
            keeps_buffer: true,
        }
    }
}

#[derive(Default)]
pub struct Settings {
    pub choices: Cell<Choices>,
    pub indent: RefCell<Vec<u8>>,
}

impl Settings {
    /// Those of the running function's module.
    pub fn of(lua: &Lua) -> Result<&Settings> {
        let settings = if let Value::Userdata(data) = lua.upvalue(1) { data.downcast() } else { None };
        settings.ok_or_else(|| lua.error("the module's settings are gone"))
    }
}

/// Lets `change` read up to `count` arguments, each of which leaves a result.
fn update(lua: &Lua, count: usize, change: impl FnOnce(&mut Choices) -> Result<()>) -> Result<Pushed> {
    lua.check(lua.top() <= count, count + 1, "found too many arguments")?;
    lua.set_top(count);
    let settings = Settings::of(lua)?;
    let mut choices = settings.choices.get();
    change(&mut choices)?;
    settings.choices.set(choices);
    Ok(Pushed(count))
}

fn switch(lua: &Lua, slot: usize, choice: &mut bool) -> Result<()> {
    *choice = match lua.get(slot) {
        Value::Nil => *choice,
        Value::Bool(given) => given,
        _ => match lua.arg::<&[u8]>(slot)? {
            b"on" => true,
            b"off" => false,
            other => return Err(lua.arg_error(slot, bytes!["invalid option '", other, "'"])),
        },
    };
    lua.push(*choice);
    Ok(())
}

fn integer(lua: &Lua, slot: usize, choice: &mut i32, least: i32, most: i32) -> Result<()> {
    *choice = lua.arg::<Option<i32>>(slot)?.unwrap_or(*choice);
    let problem = format!("expected integer between {least} and {most}");
    lua.check((least..=most).contains(choice), 1, &problem)?;
    lua.push(lua.integer((*choice).into()));
    Ok(())
}

macro_rules! functions {
    ($($name:literal => $body:expr,)*) => {
        pub const FUNCTIONS: &[(&str, Declaration)] = &[$(
            ($name, Declaration { names: &[], body: |lua| $body(&*lua).push_all(lua), intrinsic: None, upvalue: None })
        ),*];
    };
}

macro_rules! one {
    ($read:ident $field:ident $($bound:expr),*) => {
        |lua| update(lua, 1, |choices| $read(lua, 1, &mut choices.$field, $($bound),*))
    };
}

functions! {
    "encode_empty_table_as_object" => one!(switch empty_is_object),
    "decode_array_with_array_mt" => one!(switch marks_arrays),
    "decode_allow_comment" => one!(switch reads_comments),
    "decode_invalid_numbers" => one!(switch reads_invalid_numbers),
    "encode_keep_buffer" => one!(switch keeps_buffer),
    "encode_escape_forward_slash" => one!(switch escapes_slash),
    "encode_skip_unsupported_value_types" => one!(switch skips_unsupported),
    "encode_max_depth" => one!(integer encode_depth 1, i32::MAX),
    "decode_max_depth" => one!(integer decode_depth 1, i32::MAX),
    "encode_number_precision" => one!(integer precision 1, 16),
    "encode_sparse_array" => sparse_arrays,
    "encode_invalid_numbers" => non_finite,
    "encode_indent" => indent,
}

fn sparse_arrays(lua: &Lua) -> Result<Pushed> {
    update(lua, 3, |choices| {
        switch(lua, 1, &mut choices.sparse_is_object)?;
        integer(lua, 2, &mut choices.sparse_ratio, 0, i32::MAX)?;
        integer(lua, 3, &mut choices.sparse_safe, 0, i32::MAX)
    })
}

fn non_finite(lua: &Lua) -> Result<Pushed> {
    update(lua, 1, |choices| {
        let is_null = match lua.get(1) {
            Value::Str(word) => word.as_bytes() == b"null",
            other => other.is_nil() && choices.non_finite == NonFinite::Null,
        };
        if is_null {
            choices.non_finite = NonFinite::Null;
            return "null".push_all(lua).map(drop);
        }
        let mut is_named = choices.non_finite == NonFinite::Name;
        switch(lua, 1, &mut is_named)?;
        choices.non_finite = if is_named { NonFinite::Name } else { NonFinite::Refuse };
        Ok(())
    })
}

fn indent(lua: &Lua) -> Result<Vec<u8>> {
    let indent = &Settings::of(lua)?.indent;
    if let Some(CText(given)) = lua.arg(1)? {
        indent.replace(given.to_vec());
    }
    Ok(indent.borrow().clone())
}
