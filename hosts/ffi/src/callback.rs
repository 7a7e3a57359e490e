//! Lua functions as C function pointers.
//!
//! An error cannot pass through C frames. So the callback returns zero, as do all further ones, and the error is
//! raised when the call into C has returned.

use std::cell::{Cell, OnceCell, RefCell};
use std::ffi::c_void;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};
use std::thread::{self, ThreadId};

use libffi::low::ffi_cif;
use libffi::middle::Closure;
use stdlib::kit::*;
use vm::CData;

use crate::convert::{Conversion, single_bits};
use crate::types::{Id, Kind, VOID};
use crate::{Ffi, Scope};

const MAX_CALLBACKS: usize = 10_000;
const BAD_CALLBACK: &str = "bad callback";

/// The registry's key for the Lua functions, by the addresses of their callbacks.
const FUNCTIONS: &str = "ffi callbacks";

/// What a callback's code is given.
struct Target {
    owner: Weak<Callbacks>,
    thread: ThreadId,
    id: Id,
    address: OnceCell<usize>,
}

struct Callback {
    /// It refers to the target, and so is dropped first.
    _code: Closure<'static>,
    target: Box<Target>,
}

#[derive(Default)]
pub struct Callbacks {
    /// C may keep a pointer, so the code of each lasts as long as the state.
    all: RefCell<Vec<Callback>>,
    /// The types and addresses of those that have been freed.
    unused: RefCell<Vec<(Id, usize)>>,
    /// The state, while it waits for C to return.
    caller: Cell<Option<NonNull<Lua>>>,
    /// An error is on top of its stack.
    has_failed: Cell<bool>,
}

impl Callbacks {
    /// Runs a call into C, during which callbacks may use the state.
    #[inline]
    pub fn during<T>(&self, lua: &mut Lua, call: impl FnOnce() -> T) -> Result<T> {
        self.caller.set(Some(lua.into()));
        let result = call();
        self.caller.set(None);
        if self.has_failed.take() { lua.poll().and_then(|()| Err(lua.raise(lua.pop()))) } else { Ok(result) }
    }
}

/// The address of new code of the function type `id`, which calls `function`.
pub fn create<'a>(scope: Scope<'a>, id: Id, function: Function<'a>) -> Result<u64> {
    let (lua, types) = (scope.lua, scope.types);
    let signature = match types[id].kind {
        Kind::Function { result, ref parameters, is_variadic: false }
            if !parameters.iter().chain([&result]).any(|&id| types.is_aggregate(id)) =>
        {
            types.signature(result, parameters, None)
        }
        _ => None,
    };
    let signature = signature.ok_or_else(|| {
        scope.error(format!("cannot convert 'function' to a pointer to '{}'", types.name(id)))
    })?;
    lua.expect_callbacks();
    let callbacks = &Ffi::of(lua).callbacks;
    let (mut all, mut unused) = (callbacks.all.borrow_mut(), callbacks.unused.borrow_mut());
    let address = match unused.iter().rposition(|callback| callback.0 == id) {
        Some(index) => unused.swap_remove(index).1,
        None if all.len() == MAX_CALLBACKS => return Err(lua.error("too many callbacks")),
        None => {
            let target = Box::new(Target {
                owner: Rc::downgrade(callbacks),
                thread: thread::current().id(),
                id,
                address: OnceCell::new(),
            });
            // SAFETY: the box does not move its contents, and outlasts the code.
            let code = Closure::new(signature, enter, unsafe { NonNull::from(&*target).as_ref() });
            let address = *code.code_ptr() as usize;
            all.push(Callback { _code: code, target });
            *all[all.len() - 1].target.address.get_or_init(|| address)
        }
    };
    registry_table(lua, FUNCTIONS)?.set(lua, Value::LightUserdata(address), function)?;
    Ok(address as u64)
}

unsafe extern "C" fn enter(
    cif: &ffi_cif,
    result: &mut u64,
    arguments: *const *const c_void,
    target: &Target,
) {
    *result = 0;
    // Lua can run only on its own thread, and only while it waits for C.
    let owner = (thread::current().id() == target.thread).then(|| target.owner.upgrade()).flatten();
    let Some((owner, mut caller)) = owner
        .filter(|owner| !owner.has_failed.get())
        .and_then(|owner| owner.caller.take().map(|lua| (owner, lua)))
    else {
        return;
    };
    // SAFETY: the state's one other user waits for C, and libffi passes as many arguments as the signature has.
    let (lua, arguments) =
        unsafe { (caller.as_mut(), std::slice::from_raw_parts(arguments, cif.nargs as usize)) };
    let outcome = lua.attempt(0, |lua| run(lua, target, arguments), |_| ());
    owner.has_failed.set(outcome.is_err());
    owner.caller.set(Some(caller));
    *result = outcome.unwrap_or(0);
}

fn run(lua: &mut Lua, target: &Target, arguments: &[*const c_void]) -> Result<u64> {
    let scope = Scope::of(lua);
    let Kind::Function { result, ref parameters, .. } = scope.types[target.id].kind else {
        unreachable!("it has been checked")
    };
    let function = registry_table(lua, FUNCTIONS)?
        .get(target.address.get().map(|&address| Value::LightUserdata(address)));
    if function.is_nil() {
        return Err(lua.error(BAD_CALLBACK));
    }
    lua.check_stack(arguments.len() + 1, "callback")?;
    lua.push(function);
    for (&id, address) in parameters.iter().zip(arguments) {
        lua.push(scope.load(id, address.expose_provenance() as u64)?);
    }
    lua.call(arguments.len(), Results::Exactly(1))?;
    let (scope, value) = (Scope::of(lua), lua.pop());
    match scope.types[result].kind {
        _ if scope.types[result].plain == VOID => Ok(0),
        Kind::Float { size: 4 } => scope.scalar(result, value, Conversion::Implicit).map(single_bits),
        _ => scope.scalar(result, value, Conversion::Implicit),
    }
}

/// `free` or `set`, of a pointer to a function.
pub fn method<'a>(scope: Scope<'a>, object: CData<'a>, key: Value<'a>) -> Result<Option<Function<'a>>> {
    let is_function = matches!(scope.types[object.class().element].kind, Kind::Function { .. });
    let declaration = match key {
        Value::Str(name) if is_function && name.as_bytes() == b"free" => FREE,
        Value::Str(name) if is_function && name.as_bytes() == b"set" => SET,
        _ => return Ok(None),
    };
    declaration.closure(scope.lua, &[]).map(Some)
}

fn replace<'a>(lua: &'a Lua, callback: CData<'a>, function: Option<Function<'a>>) -> Result<()> {
    let (all, key) = (registry_table(lua, FUNCTIONS)?, Value::LightUserdata(callback.payload() as usize));
    if all.get(key).is_nil() { Err(lua.error(BAD_CALLBACK)) } else { all.set(lua, key, function) }
}

#[lua_fn]
fn set<'a>(lua: &'a Lua, callback: CData<'a>, function: Function<'a>) -> Result<()> {
    replace(lua, callback, Some(function))
}

#[lua_fn]
fn free<'a>(lua: &'a Lua, callback: CData<'a>) -> Result<()> {
    replace(lua, callback, None)?;
    let (callbacks, address) = (&Ffi::of(lua).callbacks, callback.payload() as usize);
    let all = callbacks.all.borrow();
    let target = all
        .iter()
        .rev()
        .map(|callback| &callback.target)
        .find(|target| target.address.get() == Some(&address));
    callbacks.unused.borrow_mut().extend(target.map(|target| (target.id, address)));
    Ok(())
}
