use std::cell::Cell;
use std::rc::Rc;

use moonphase::{AnyUserData, ErrorKind, Function, Lua, LuaVersion, MetaMethod, Result, Table};
use moonphase::{UserData, UserDataFields, UserDataMethods, UserDataRef};

use crate::{MODES, assert_mentions, failure, on_each, on_each_version};

#[derive(Debug, PartialEq)]
struct Vector(f64, f64);

impl UserData for Vector {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field("zero", Vector(0.0, 0.0));
        fields.add_field_method_get("x", |_, this| Ok(this.0));
        fields.add_field_method_set("x", |_, this, x| {
            this.0 = x;
            Ok(())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_function("new", |_, (x, y)| Ok(Vector(x, y)));
        methods.add_method("length", |_, this, ()| Ok(this.0.hypot(this.1)));
        methods.add_method_mut("during", |_, _, f: Function| f.call::<()>(()));
        methods.add_meta_method(MetaMethod::Add, |_, a, b: UserDataRef<Vector>| {
            Ok(Vector(a.0 + b.0, a.1 + b.1))
        });
        methods.add_meta_function(MetaMethod::Mul, |_, (k, v): (f64, UserDataRef<Vector>)| {
            Ok(Vector(k * v.0, k * v.1))
        });
        methods.add_meta_method(MetaMethod::Index, |_, this, key: String| Ok((key == "2").then_some(this.1)));
    }
}

/// Runs its closure when it is dropped.
struct OnDrop(Box<dyn Fn()>);

impl UserData for OnDrop {}

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn methods_fields_and_metamethods_work() {
    for jit in MODES {
        on_each(
            |builder| builder.jit(jit),
            |lua| {
                lua.globals().set("v", Vector(1.0, 4.0))?;
                let code = "v.x = 3
                    local sum = v.zero
                    for i = 1, 3000 do sum = sum + 2 * v.new(1, 0) end
                    return v:length(), sum.x, v[2], v.absent, getmetatable(v)";
                assert_eq!(
                    lua.load(code).eval::<(f64, f64, f64, Option<f64>, bool)>()?,
                    (5.0, 6000.0, 4.0, None, false)
                );
                assert_mentions(&failure(lua, "v.y = 1"), "field 'y', which has no setter");
                assert_mentions(
                    &failure(lua, "v.length(io.stdout)"),
                    "bad argument #1 to 'length' (Vector expected",
                );
                assert_mentions(&failure(lua, "v:during(function() v:length() end)"), "already borrowed");
                Ok(())
            },
        );
    }
}

#[test]
fn the_host_borrows_and_takes_it() {
    on_each_version(|lua| {
        let vector = lua.create_userdata(Vector(3.0, 4.0))?;
        assert!(vector.is::<Vector>() && !vector.is::<OnDrop>());
        vector.borrow_mut::<Vector>()?.0 = 0.0;
        let shared = vector.borrow::<Vector>()?;
        assert_eq!(vector.call_method::<f64>("length", ())?, 4.0);
        assert_eq!(vector.take::<Vector>().unwrap_err().kind(), ErrorKind::Misuse);
        drop(shared);
        vector.set("x", 1)?;
        assert_eq!(vector.take::<Vector>()?, Vector(1.0, 4.0));
        assert_mentions(&vector.get::<f64>("x").unwrap_err(), "taken");
        Ok(())
    });
}

#[test]
fn it_is_dropped_once_even_in_a_cycle_of_user_values() {
    on_each_version(|lua| {
        let drops = Rc::new(Cell::new(0));
        let counted = || {
            let drops = drops.clone();
            lua.create_userdata(OnDrop(Box::new(move || drops.set(drops.get() + 1))))
        };
        let (cyclic, kept) = (counted()?, counted()?);
        assert_eq!(cyclic.user_value::<Option<Table>>()?, None);
        cyclic.set_user_value([&cyclic])?;
        kept.user_values()?.set("name", "kept")?;
        drop(cyclic);
        lua.gc_collect()?;
        lua.gc_collect()?;
        assert_eq!((drops.get(), kept.user_values()?.get::<String>("name")?), (1, "kept".into()));
        Ok(())
    });
}

#[test]
fn a_destructor_may_panic_but_not_use_the_state() -> Result<()> {
    let lua = Lua::new(LuaVersion::V54);
    let (table, refusal) = (lua.create_table()?, Rc::new(Cell::new(None)));
    let seen = refusal.clone();
    drop(lua.create_userdata(OnDrop(Box::new(move || seen.set(table.set(1, 1).err()))))?);
    drop(lua.create_userdata(OnDrop(Box::new(|| std::panic::resume_unwind(Box::new(())))))?);
    lua.gc_collect()?;
    assert_mentions(&refusal.take().unwrap(), "collects garbage");
    assert_eq!(lua.load("1 + 1").eval::<i32>()?, 2);
    Ok(())
}

#[test]
fn what_a_scope_lends_ends_with_it() {
    on_each_version(|lua| {
        let (mut changed, fixed) = (Vector(0.0, 0.0), Vector(1.0, 1.0));
        let escaped: AnyUserData = lua.scope(|scope| {
            let (a, b) = (scope.create_userdata_ref_mut(&mut changed)?, scope.create_userdata_ref(&fixed)?);
            lua.globals().set("y", scope.create_function(|_, ()| Ok(fixed.1))?)?;
            lua.load("local a, b = ... a.x = b.x + y()").call::<()>((&a, &b))?;
            assert_mentions(&b.set("x", 0).unwrap_err(), "only for reading");
            assert_mentions(&b.borrow::<Vector>().unwrap_err(), "scope");
            assert_eq!(a.with(|a: &Vector| a.0)?, 2.0);
            Ok(a)
        })?;
        assert_eq!(changed, Vector(2.0, 0.0));
        assert_mentions(&escaped.get::<f64>("x").unwrap_err(), "scope has ended");
        assert_mentions(&failure(lua, "y()"), "has ended");
        Ok(())
    });
}
