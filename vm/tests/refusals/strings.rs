//! Strings that are made in place.

use crate::{assert_refused, state};

#[test]
fn a_new_string_shows_nothing_of_a_dead_one() {
    let mut lua = state();
    for len in [30, 100, 100_000] {
        (0..100).for_each(|_| _ = lua.string("x".repeat(len)).unwrap());
        lua.gc_collect().unwrap();
        for _ in 0..100 {
            assert_eq!(lua.string_with(len, |_| ()).unwrap().as_bytes(), vec![0; len]);
        }
    }
}

#[test]
fn a_writer_fills_its_string_exactly() {
    let lua = state();
    let written = lua.write_string(50, |writer| {
        writer.push(b"ab");
        writer.push_mapped(b"cd", |byte| byte.to_ascii_uppercase());
        writer.repeat(3);
        writer.fill(b'.', writer.remaining());
        Ok(())
    });
    assert_eq!(written.unwrap().as_bytes(), format!("{:.<50}", "abCDabC").as_bytes());
    assert!(lua.write_string(50, |_| Err(lua.error("no string"))).is_err());
    assert_refused("unfinished", || lua.write_string(50, |_| Ok(())));
    assert_refused("can be repeated", || {
        lua.write_string(50, |writer| {
            writer.repeat(1);
            Ok(())
        })
    });
}
