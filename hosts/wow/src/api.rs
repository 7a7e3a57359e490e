//! `C_AddOns`: what scripts can learn of add-ons, and loading them on demand.

use moonphase::{FromLuaMulti, IntoLuaMulti, Lua, Result, Scope, Table, Value, Variadic};

use crate::addons::Refusal;
use crate::session::{Progress, Session};

const MISSING: &str = "MISSING";

struct Namespace<'a, 'env> {
    lua: &'a Lua,
    scope: &'a Scope<'a, 'env>,
    session: &'a Session,
    table: Table,
}

impl Namespace<'_, '_> {
    /// Defines a function whose first argument is an add-on's name or number. It is also a global, as it once was.
    fn define<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Session, Option<usize>, A) -> Result<R> + 'static,
    ) -> Result<()> {
        let session = self.session;
        let function = self.scope.create_function(move |lua, (addon, rest): (Value, A)| {
            let index = match &addon {
                Value::String(name) => session.addons.index(&name.to_string_lossy()),
                number => number.as_integer().and_then(|number| usize::try_from(number).ok()?.checked_sub(1)),
            };
            body(lua, session, index.filter(|&index| index < session.addons.list.len()), rest)
        })?;
        self.table.set(name, &function)?;
        self.lua.globals().set(name, function)
    }
}

impl Session {
    fn refusal(&self, index: Option<usize>) -> Option<&'static str> {
        index.map_or(Some(MISSING), |index| self.addons.list[index].refusal.as_ref().map(Refusal::code))
    }

    fn metadata(&self, lua: &Lua, index: Option<usize>, key: &str) -> Result<Option<moonphase::LuaString>> {
        let value = index
            .and_then(|index| self.addons.list[index].manifest.localized(key, &self.options.game.locale));
        value.map(|value| lua.create_string(value)).transpose()
    }
}

pub fn register<'a>(
    lua: &'a Lua,
    scope: &'a Scope<'a, '_>,
    session: &'a Session,
    game: &Table,
) -> Result<()> {
    let api = Namespace { lua, scope, session, table: lua.create_table()? };
    api.define("GetNumAddOns", |_, session, _, ()| Ok(session.addons.list.len()))?;
    api.define("DoesAddOnExist", |_, _, index, ()| Ok(index.is_some()))?;
    api.define("GetAddOnMetadata", |lua, session, index, key: String| session.metadata(lua, index, &key))?;
    api.define("GetAddOnInfo", |lua, session, index, ()| {
        let (name, refusal) =
            (index.map(|index| session.addons.list[index].name.clone()), session.refusal(index));
        let (title, notes) = (session.metadata(lua, index, "Title")?, session.metadata(lua, index, "Notes")?);
        Ok((name, title, notes, refusal.is_none(), refusal, "INSECURE"))
    })?;
    api.define("GetAddOnEnableState", |_, session, index, ()| {
        Ok(if matches!(session.refusal(index), Some(MISSING | "DISABLED")) { 0 } else { 2 })
    })?;
    api.define("GetAddOnDependencies", |_, session, index, ()| {
        Ok(Variadic(index.map(|index| session.addons.list[index].required()).unwrap_or_default()))
    })?;
    api.define("GetAddOnOptionalDependencies", |_, session, index, ()| {
        Ok(Variadic(index.map(|index| session.addons.list[index].optional()).unwrap_or_default()))
    })?;
    api.define("IsAddOnLoadOnDemand", |_, session, index, ()| {
        Ok(index.is_some_and(|index| session.addons.list[index].is_on_demand()))
    })?;
    api.define("IsAddOnLoaded", |_, session, index, ()| {
        let progress = index.map(|index| session.progress[index].get()).unwrap_or_default();
        Ok((progress != Progress::Waiting, progress == Progress::Loaded))
    })?;
    api.define("LoadAddOn", |lua, session, index, ()| {
        session.load(lua, index)?;
        Ok((session.refusal(index).is_none(), session.refusal(index)))
    })?;
    game.get::<Table>("namespaces")?.set("C_AddOns", &api.table)?;
    lua.globals().set("C_AddOns", api.table)
}
