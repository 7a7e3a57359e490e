//! Stand-ins for what are pointers to C structures in OpenResty.
//!
//! Libraries cast those with `ffi` and follow their fields. No such structure exists here, and `ffi` takes any
//! userdata, or nil, for a pointer. So a stand-in is a table, which `ffi` refuses with an error.

use stdlib::kit::*;

pub fn wrap<T: 'static>(lua: &Lua, data: T) -> Result<Table<'_>> {
    let wrapper = lua.table(1, 0)?;
    wrapper.set_int(lua, 1, lua.userdata(data, 0)?)?;
    Ok(wrapper)
}

#[inline]
pub fn unwrap<T: 'static>(value: Value<'_>) -> Option<&T> {
    let Value::Table(wrapper) = value else { return None };
    if let Value::Userdata(data) = wrapper.get_int(1) { data.downcast() } else { None }
}
