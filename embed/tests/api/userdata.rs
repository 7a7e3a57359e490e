use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use moonphase::{AnyUserData, ErrorKind, Function, MaybeSend, MetaMethod, Table};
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
struct OnDrop(Box<dyn Farewell>);

trait Farewell: Fn() + MaybeSend {}

impl<F: Fn() + MaybeSend> Farewell for F {}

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
        let drops = Arc::new(AtomicI32::new(0));
        let counted = || {
            let drops = drops.clone();
            lua.create_userdata(OnDrop(Box::new(move || _ = drops.fetch_add(1, Relaxed))))
        };
        let (cyclic, kept) = (counted()?, counted()?);
        assert_eq!(cyclic.user_value::<Option<Table>>()?, None);
        cyclic.set_user_value([&cyclic])?;
        kept.user_values()?.set("name", "kept")?;
        drop(cyclic);
        lua.gc_collect()?;
        lua.gc_collect()?;
        assert_eq!((drops.load(Relaxed), kept.user_values()?.get::<String>("name")?), (1, "kept".into()));
        Ok(())
    });
}

#[test]
fn a_destructor_may_use_the_state_and_panic() {
    on_each_version(|lua| {
        let subscribers = lua.create_table_from([("a", true)])?;
        let table = subscribers.clone();
        drop(lua.create_userdata(OnDrop(Box::new(move || table.set("a", false).unwrap())))?);
        drop(lua.create_userdata(OnDrop(Box::new(|| std::panic::resume_unwind(Box::new(())))))?);
        lua.gc_collect()?;
        assert!(!subscribers.get::<bool>("a")?);
        assert_eq!(lua.load("1 + 1").eval::<i32>()?, 2);
        Ok(())
    });
}

#[test]
fn the_newest_is_dropped_first() {
    for is_collected in [false, true] {
        let order = Arc::new(Mutex::new(String::new()));
        on_each_version(|lua| {
            for name in ["c", "b", "a"] {
                let order = order.clone();
                let data = OnDrop(Box::new(move || order.lock().unwrap().push_str(name)));
                lua.globals().set(if is_collected { "last" } else { name }, data)?;
            }
            lua.globals().set("last", false)?;
            lua.gc_collect()
        });
        assert_eq!(*order.lock().unwrap(), "abc".repeat(5));
    }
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

#[test]
fn a_foreign_type_gets_members_and_is_destroyed() {
    on_each_version(|lua| {
        let before = lua.create_any_userdata(Arc::new(1))?;
        lua.register_userdata_type::<Arc<i32>>(|members| {
            members.add_field_function_get("note", |_, this| this.named_user_value::<String>("note"));
            members.add_method_once("unwrap", |_, this, ()| Ok(*this));
            members.add_method("during", |_, _, this: AnyUserData| this.destroy());
        })?;
        let shared = Arc::new(7);
        let (a, b) = (lua.create_any_userdata(shared.clone())?, lua.create_any_userdata(shared.clone())?);
        a.set_named_user_value("note", "mine")?;
        assert_eq!((a.get::<String>("note")?, before.get::<Option<String>>("note")?), ("mine".into(), None));
        assert_eq!(a.type_name()?.unwrap(), "Arc<i32>");
        assert!(a.metatable()?.get::<Function>("__gc").is_err());
        assert_mentions(&a.call_method::<()>("during", &a).unwrap_err(), "already borrowed");
        assert_eq!(a.call_method::<i32>("unwrap", ())?, 7);
        assert_eq!((a.type_id(), b.is::<Arc<i32>>()), (None, true));
        let borrow = b.borrow::<Arc<i32>>()?;
        b.destroy()?;
        assert_mentions(&b.call_method::<()>("unwrap", ()).unwrap_err(), "taken");
        assert_eq!(Arc::strong_count(&borrow), 2);
        drop(borrow);
        assert_eq!(Arc::strong_count(&shared), 1);
        Ok(())
    });
}

#[test]
fn userdata_of_a_scope_borrows_and_has_its_own_methods() {
    struct Log<'a>(&'a mut String);
    impl UserData for Log<'_> {
        fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
            methods.add_method_mut("add", |_, this, text: String| {
                this.0.push_str(&text);
                Ok(())
            });
        }
    }
    on_each_version(|lua| {
        let (mut first, mut second) = (String::new(), String::new());
        lua.scope(|scope| {
            lua.globals().set("a", scope.create_userdata(Log(&mut first))?)?;
            lua.globals().set("b", scope.create_userdata(Log(&mut second))?)?;
            assert_mentions(&failure(lua, "a:add('x') b:add('y') a.add(b, 'z')"), "bad argument #1");
            lua.globals().get::<AnyUserData>("b")?.destroy()?;
            assert_mentions(&failure(lua, "b:add('destroyed')"), "has been taken");
            Ok(())
        })?;
        assert_eq!((&*first, &*second), ("x", "y"));
        assert_mentions(&failure(lua, "a:add('late')"), "scope has ended");
        Ok(())
    });
}

#[test]
fn a_scope_ends_all_loans_even_if_a_destructor_lends_or_panics() {
    on_each_version(|lua| {
        let order = Mutex::new(String::new());
        let note = |text| order.lock().unwrap().push_str(text);
        let scoped = || {
            lua.scope(|scope| {
                scope.add_destructor(|| {
                    note("b");
                    lua.globals().set("late", scope.create_function(|_, ()| Ok(())).unwrap()).unwrap();
                    scope.add_destructor(|| note("c"));
                });
                scope.add_destructor(|| std::panic::resume_unwind(Box::new(())));
                scope.add_destructor(|| note("a"));
                Ok(())
            })
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(scoped)).is_err());
        assert_eq!(*order.lock().unwrap(), "abc");
        assert_mentions(&failure(lua, "late()"), "has ended");
        Ok(())
    });
}

#[test]
fn garbage_that_needs_dropping_does_not_count_against_the_memory_limit() {
    on_each(
        |builder| builder.memory_limit(512 << 10),
        |lua| {
            let witness = Arc::new(());
            let shared = witness.clone();
            let new = lua.create_function(move |lua, ()| lua.create_any_userdata(shared.clone()))?;
            lua.load("local new = ... for _ = 1, 20000 do new() end").call::<()>(&new)?;
            lua.gc_collect()?;
            assert_eq!(Arc::strong_count(&witness), 2);
            Ok(())
        },
    );
}
