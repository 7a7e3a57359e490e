//! Gives plug-ins a module and an object to work on, each in an environment of its own.

use moonphase::{Lua, LuaVersion, Result, UserData, UserDataFields, UserDataMethods};

#[derive(Debug, Default)]
struct Document {
    title: String,
    lines: Vec<String>,
}

impl UserData for Document {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("title", |_, this| Ok(this.title.clone()));
        fields.add_field_method_set("title", |_, this, title| {
            this.title = title;
            Ok(())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("append", |_, this, line| {
            this.lines.push(line);
            Ok(this.lines.len())
        });
    }
}

const PLUGINS: [(&str, &str); 2] = [
    ("title", "count = 1 document.title = require('text').shout('moon phases')"),
    ("body", "document:append(('%s has %s globals of others'):format(document.title, count or 'no'))"),
];

fn main() -> Result<()> {
    let lua = Lua::builder(LuaVersion::V51).sandbox().build()?;
    let shout = lua.create_function(|_, text: String| Ok(text.to_uppercase()))?;
    lua.register_module("text", lua.create_table_from([("shout", shout)])?)?;

    let mut document = Document::default();
    for (name, source) in PLUGINS {
        lua.scope(|scope| {
            let environment = lua.create_environment()?;
            environment.set("document", scope.create_userdata_ref_mut(&mut document)?)?;
            lua.load(source).set_name(name).set_environment(environment).exec()
        })?;
    }
    println!("{document:?}");
    Ok(())
}
