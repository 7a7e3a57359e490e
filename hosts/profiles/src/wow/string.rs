//! The game's functions on strings.

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] =
    &[SPLIT, SPLIT_TO_TABLE, JOIN, CONCAT, TRIM, UTF8_LENGTH, COMPARE_IGNORING_CASE];

/// The fields of the second argument between any bytes of the first, of which the third limits the number.
fn fields(lua: &Lua) -> Result<impl Iterator<Item = &[u8]>> {
    let (CText(separators), CText(text)) = (lua.arg(1)?, lua.arg(2)?);
    let limit = match lua.arg::<Option<i32>>(3)?.unwrap_or(0) {
        0 => usize::MAX,
        limit => limit.max(1) as usize,
    };
    lua.spend_on_bytes(text.len())?;
    let is_separator = byte_set(separators);
    Ok(text.splitn(limit, move |&byte| is_separator(byte)))
}

fn byte_set(members: &[u8]) -> impl Fn(u8) -> bool + use<> {
    let mut set = [0u64; 4];
    members.iter().for_each(|&byte| set[usize::from(byte / 64)] |= 1 << (byte % 64));
    move |byte| set[usize::from(byte / 64)] & 1 << (byte % 64) != 0
}

/// `strsplit(separators, s [, limit])`.
#[lua_fn("strsplit")]
#[lua_fn("string.split")]
fn split(lua: &Lua) -> Result<Pushed> {
    fields(lua)?.try_fold(Pushed(0), |Pushed(count), field| {
        if !lua.reserve(1) {
            return Err(lua.error("strsplit(): Stack overflow"));
        }
        Ok(Pushed(count + field.push_all(lua)?))
    })
}

#[lua_fn("strsplittable", retried)]
fn split_to_table(lua: &Lua) -> Result<Table<'_>> {
    let list = lua.table(0, 0)?;
    fields(lua)?.zip(1..).try_for_each(|(field, key)| list.set_int(lua, key, lua.string(field)?))?;
    Ok(list)
}

/// `strjoin(separator, ...)`.
#[lua_fn("strjoin", retried)]
#[lua_fn("string.join")]
fn join<'a>(lua: &'a Lua, separator: &[u8]) -> Result<Str<'a>> {
    let mut out = Buffer::new();
    for slot in 2..lua.top() + 1 {
        out.extend(lua, if slot > 2 { separator } else { b"" })?;
        out.extend(lua, lua.arg(slot)?)?;
    }
    out.to_str(lua)
}

#[lua_fn("strconcat")]
fn concat(lua: &mut Lua) -> Result<usize> {
    if lua.top() == 1 {
        lua.arg::<Str>(1)?;
    }
    lua.concat(lua.top()).map(|()| 1)
}

/// `strtrim(s [, bytes])`.
#[lua_fn("strtrim")]
#[lua_fn("string.trim")]
fn trim<'a>(lua: &Lua, text: &'a [u8], unwanted: Option<CText>) -> Result<&'a [u8]> {
    lua.spend_on_bytes(text.len())?;
    let is_unwanted = byte_set(unwanted.map_or(b" \t\r\n", |set| set.0));
    let start = text.iter().position(|&byte| !is_unwanted(byte)).unwrap_or(text.len());
    let end = text.iter().rposition(|&byte| !is_unwanted(byte)).map_or(start, |last| last + 1);
    Ok(&text[start..end])
}

#[lua_fn("strlenutf8")]
fn utf8_length(lua: &Lua, CText(text): CText) -> Result<usize> {
    lua.spend_on_bytes(text.len())?;
    Ok(text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count())
}

/// `strcmputf8i(a, b)`: -1, 0 or 1.
#[lua_fn("strcmputf8i")]
fn compare_ignoring_case(lua: &Lua, CText(a): CText, CText(b): CText) -> Result<i32> {
    fn folded(text: &[u8]) -> impl Iterator<Item = u32> {
        text.utf8_chunks().flat_map(|chunk| {
            let letters = chunk.valid().chars().flat_map(char::to_lowercase).map(u32::from);
            letters.chain(chunk.invalid().iter().map(|&byte| byte.into()))
        })
    }
    lua.spend_on_bytes(a.len() + b.len())?;
    Ok(folded(a).cmp(folded(b)) as i32)
}
