use moonphase::{Error, FromLua, Lua, Result, UserData, chunk, userdata_impl};

use crate::tasks::{block_on, pause};
use crate::{assert_mentions, failure, on_each_version};

#[derive(Clone, Debug, FromLua, PartialEq, UserData)]
struct Tank {
    #[lua(get)]
    level: u32,
    #[lua(name = "label")]
    r#type: String,
    #[lua(skip)]
    secret: u8,
}

#[userdata_impl]
impl Tank {
    const CAPACITY: u32 = 10;

    #[lua(infallible)]
    fn new(label: &str) -> Tank {
        Tank { level: 0, r#type: label.into(), secret: 0 }
    }

    fn fill(&mut self, amount: u32) -> Result<()> {
        let level = Some(self.level + amount).filter(|&level| level <= Tank::CAPACITY);
        level.map(|level| self.level = level).ok_or_else(|| Error::runtime("it overflows"))
    }

    async fn drain_into(&mut self, _: &Lua, other: &mut Tank) -> Result<()> {
        pause().await;
        other.fill(std::mem::take(&mut self.level))
    }

    #[lua(getter, infallible)]
    fn room(&self) -> u32 {
        Tank::CAPACITY - self.level
    }

    #[lua(setter, name = "room", infallible)]
    fn set_room(&mut self, room: u32) {
        self.level = Tank::CAPACITY - room;
    }

    #[lua(meta, infallible)]
    fn __len(&self) -> u32 {
        self.level
    }

    #[lua(infallible)]
    fn scrap(self) -> String {
        self.r#type
    }
}

#[derive(UserData)]
struct Plain {
    x: i32,
}

#[test]
fn derived_userdata_has_its_fields_and_methods() {
    on_each_version(|lua| {
        lua.globals().set("Tank", lua.create_proxy::<Tank>()?)?;
        let code = "a, b = Tank.new('a'), Tank.new('b')
            a.room = 7 a:fill(2) a:drain_into(b) b.label = 'full'
            assert(#a == 0 and b.room == Tank.CAPACITY - 5 and b.secret == nil and a:scrap() == 'a')
            return b";
        let tank: Tank = block_on(lua.load(code).call_async(()))?;
        assert_eq!(tank, Tank { level: 5, r#type: "full".into(), secret: 0 });
        assert_mentions(&failure(lua, "b.level = 1"), "no setter");
        assert_mentions(&failure(lua, "b:fill(6)"), "overflows");
        assert_mentions(&lua.convert::<Tank>(1).unwrap_err(), "Tank expected, got number");
        assert_eq!(lua.load("return (...).x").call::<i32>(Plain { x: 3 })?, 3);
        Ok(())
    });
}

#[test]
fn a_chunk_takes_variables_and_keeps_its_lines() {
    on_each_version(|lua| {
        let (limit, word) = (2, "ab");
        let first_line = line!();
        let chunk = lua.load(chunk! {
            for i = 1, $limit do
                if i ~= 1 then text = $word .. #$word .. $limit end
            end
            error("here")
        });
        assert_eq!(chunk.exec().unwrap_err().message(), format!("{}:{}: here", file!(), first_line + 5));
        assert_eq!(lua.globals().get::<String>("text")?, "ab22");
        Ok(())
    });
}
