//! `C_AddOns`: what scripts can learn of add-ons, and loading them on demand.

use moonphase::{FromLuaMulti, IntoLuaMulti, Lua, LuaString, MaybeSend, ObjectLike, Result, Table, Variadic};

use crate::addons::Refusal;
use crate::session::{Progress, Session};

const MISSING: &str = "MISSING";

struct Namespace<'a> {
    lua: &'a Lua,
    table: Table,
}

impl Namespace<'_> {
    /// Defines a function whose first argument is an add-on's name or number. The game's own have no number.
    fn define<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Session, Option<usize>, A) -> Result<R> + MaybeSend + 'static,
    ) -> Result<()> {
        let function = self.lua.create_function(move |lua, (addon, rest): (Option<String>, A)| {
            Session::with(lua, |session| {
                body(lua, session, addon.and_then(|addon| session.find(&addon)), rest)
            })
        })?;
        self.table.set(name, function)
    }
}

impl Session {
    fn find(&self, addon: &str) -> Option<usize> {
        let by_number = || Some(self.addons.of_user().nth(addon.parse::<usize>().ok()?.checked_sub(1)?)?.0);
        self.addons.index(addon).or_else(by_number)
    }

    fn refusal(&self, index: Option<usize>) -> Option<&'static str> {
        index.map_or(Some(MISSING), |index| self.addons.list[index].refusal.as_ref().map(Refusal::code))
    }

    fn metadata(&self, lua: &Lua, index: Option<usize>, key: &str) -> Result<Option<LuaString>> {
        let value = index
            .and_then(|index| self.addons.list[index].manifest.localized(key, &self.options.game.locale));
        value.map(|value| lua.create_string(value)).transpose()
    }

    fn enable_state(&self, index: Option<usize>) -> u8 {
        if matches!(self.refusal(index), Some(MISSING | "DISABLED")) { 0 } else { 2 }
    }
}

pub fn register(lua: &Lua, game: &Table) -> Result<()> {
    let api = Namespace { lua, table: game.call_function("namespace", "C_AddOns")? };
    api.define("GetNumAddOns", |_, session, _, ()| Ok(session.addons.of_user().count()))?;
    api.define("DoesAddOnExist", |_, _, index, ()| Ok(index.is_some()))?;
    api.define("GetAddOnMetadata", |lua, session, index, key: String| session.metadata(lua, index, &key))?;
    api.define("GetAddOnInfo", |lua, session, index, ()| {
        let addon = index.map(|index| &session.addons.list[index]);
        let name = addon.map(|addon| addon.name.clone());
        let title = session
            .metadata(lua, index, "Title")?
            .map(Ok)
            .or(name.as_ref().map(|name| lua.create_string(name)));
        let notes = session.metadata(lua, index, "Notes")?;
        let refusal = session.refusal(index);
        let security = if addon.is_some_and(|addon| addon.is_of_game) { "SECURE" } else { "INSECURE" };
        Ok((name, title.transpose()?, notes, refusal.is_none(), refusal, security))
    })?;
    api.define("IsAddOnLoadable", |_, session, index, ()| {
        Ok((session.refusal(index).is_none(), session.refusal(index)))
    })?;
    api.define("GetAddOnEnableState", |_, session, index, ()| Ok(session.enable_state(index)))?;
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
        let progress = index.map(|index| session.progress(index)).unwrap_or_default();
        Ok((progress != Progress::Waiting, progress == Progress::Loaded))
    })?;
    api.define("LoadAddOn", |lua, session, index, ()| {
        index.map(|index| session.load(lua, index)).transpose()?;
        Ok((session.refusal(index).is_none(), session.refusal(index)))
    })
}
