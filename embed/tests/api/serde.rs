use std::collections::BTreeMap;

use moonphase::{DeserializeOptions, SerializeOptions, Table, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{assert_mentions, on_each_version};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f64),
    Line(i32, i32),
    Box { width: u8, label: Option<String> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Drawing {
    shapes: Vec<Shape>,
    gaps: Vec<Option<bool>>,
    layers: BTreeMap<i32, (String, ())>,
}

#[test]
fn rust_values_come_back_as_they_went() {
    on_each_version(|lua| {
        let shapes =
            vec![Shape::Point, Shape::Circle(2.0), Shape::Line(1, -1), Shape::Box { width: 3, label: None }];
        let drawing =
            Drawing { shapes, gaps: vec![None, Some(false), None], layers: [(1, ("top".into(), ()))].into() };
        let value = lua.to_value(&drawing)?;
        let code =
            "local d = ... return d.shapes[1], d.shapes[4].Box.width, d.shapes[4].Box.label == nil, #d.gaps";
        assert_eq!(lua.load(code).call::<(String, i32, bool, i32)>(&value)?, ("Point".into(), 3, true, 3));
        assert_eq!(lua.from_value::<Drawing>(value)?, drawing);
        Ok(())
    });
}

#[test]
fn json_keeps_its_nulls_and_empty_arrays() {
    on_each_version(|lua| {
        let document = json!({ "none": null, "list": [], "map": {}, "mixed": [1, 2.5, null, "x", [true]] });
        let value = lua.to_value(&document)?;
        assert_eq!(serde_json::to_value(&value).unwrap(), document);
        assert_eq!(lua.from_value::<serde_json::Value>(value)?, document);
        Ok(())
    });
}

#[test]
fn an_error_tells_where_the_value_does_not_fit() {
    on_each_version(|lua| {
        let read = |code| lua.from_value::<Drawing>(lua.load(code).eval()?);
        assert!(read("{ shapes = { { Box = { width = 2^3 } } }, gaps = {}, layers = {} }").is_ok());
        assert_mentions(
            &read("{ shapes = { 'Point', { Box = { width = 300 } } } }").unwrap_err(),
            "at .shapes[2].Box.width: invalid value",
        );
        assert_mentions(&read("{ shapes = { { Line = { 1, 2, 3 } } } }").unwrap_err(), "too long");
        assert_mentions(&read("{ shapes = { 'Point', extra = 1 } }").unwrap_err(), "expected a sequence");
        assert_mentions(&read("{ shapes = print }").unwrap_err(), "invalid type: function");
        assert_mentions(&read("{}").unwrap_err(), "missing field");
        Ok(())
    });
}

#[test]
fn a_table_that_contains_itself_is_an_error() {
    on_each_version(|lua| {
        let table: Table = lua.load("local t = {} t.t = t return t").eval()?;
        assert!(serde_json::to_string(&table).unwrap_err().to_string().contains("contains itself"));
        assert_mentions(
            &lua.from_value::<serde_json::Value>(Value::Table(table)).unwrap_err(),
            "contains itself",
        );
        Ok(())
    });
}

#[test]
fn an_array_that_a_script_empties_is_still_one() {
    on_each_version(|lua| {
        let document = lua.to_value(&json!({ "tags": ["old"] }))?;
        lua.load("table.remove((...).tags)").call::<()>(&document)?;
        assert_eq!(serde_json::to_string(&document).unwrap(), r#"{"tags":[]}"#);
        Ok(())
    });
}

#[test]
fn options_say_what_stands_for_nothing() {
    on_each_version(|lua| {
        let shape = (Shape::Box { width: 1, label: None }, (), None::<i32>);
        let probe = |options| {
            let code = "local t = ... return t[1].Box.label, t[2], t[3], getmetatable(t) ~= nil";
            lua.load(code).call::<(Value, Value, Value, bool)>(lua.to_value_with(&shape, options)?)
        };
        let options = SerializeOptions::new();
        assert_eq!(probe(options)?, (Value::NULL, Value::NULL, Value::NULL, true));
        assert_eq!(
            probe(options.serialize_none_to_null(false))?,
            (Value::Nil, Value::NULL, Value::Nil, true)
        );
        let bare = options.serialize_unit_to_null(false).set_array_metatable(false);
        assert_eq!(probe(bare)?, (Value::NULL, Value::Nil, Value::NULL, false));
        let gaps = lua.to_value_with(&[None, Some(1)], options.serialize_none_to_null(false))?;
        assert_eq!(lua.from_value::<Vec<Option<i32>>>(gaps)?, [None, Some(1)]);
        Ok(())
    });
}

#[test]
fn both_ways_of_reading_follow_the_same_options() {
    on_each_version(|lua| {
        let code = "local t = { z = { 1, print, 2 }, empty = {}, holes = { 1, nil, 3 }, f = print } t.me = t return t";
        let value: Value = lua.load(code).eval()?;
        let expected = r#"{"empty":[],"holes":[1,null,3],"z":[1,2]}"#;
        let lenient = value.to_serializable().deny_recursive_tables(false).deny_unsupported_types(false);
        let lenient = lenient.sort_keys(true).encode_empty_tables_as_array(true).detect_mixed_tables(true);
        assert_eq!(serde_json::to_string(&lenient).unwrap(), expected);
        let options = DeserializeOptions::new().deny_recursive_tables(false).deny_unsupported_types(false);
        let options = options.sort_keys(true).encode_empty_tables_as_array(true).detect_mixed_tables(true);
        assert_eq!(lua.from_value_with::<serde_json::Value>(value, options)?.to_string(), expected);
        let sparse: Value = lua.load("{ [1e9] = 1 }").eval()?;
        let text = serde_json::to_string(&sparse.to_serializable().detect_mixed_tables(true)).unwrap();
        assert!(text.starts_with(r#"{"1000000000"#), "{text}");
        Ok(())
    });
}

#[test]
fn serializable_userdata_is_read_as_its_data() {
    on_each_version(|lua| {
        let line = lua.create_ser_any_userdata(Shape::Line(1, 2))?;
        let list = lua.pack([&line])?;
        assert_eq!(serde_json::to_string(&list).unwrap(), r#"[{"Line":[1,2]}]"#);
        assert_eq!(lua.from_value::<Vec<Shape>>(list.clone())?, [Shape::Line(1, 2)]);
        line.destroy()?;
        assert!(
            serde_json::to_string(&list).is_err()
                && serde_json::to_string(&lua.create_any_userdata(1)?).is_err()
        );
        Ok(())
    });
}

#[test]
fn an_integer_is_rounded_only_by_the_options() {
    on_each_version(|lua| {
        let options = SerializeOptions::new();
        assert_eq!(lua.to_value_with(&u64::MAX, options)?, Value::Number(u64::MAX as f64));
        assert_mentions(
            &lua.to_value_with(&u64::MAX, options.deny_inexact_integers(true)).unwrap_err(),
            "exactly",
        );
        assert_mentions(&lua.to_value(&u64::MAX).unwrap_err(), "exactly");
        let nanoseconds = 1_800_000_000_000_000_001u128;
        let returned: u128 = lua.from_value(lua.to_value_with(&nanoseconds, options)?)?;
        assert_eq!(returned == nanoseconds, lua.version() >= moonphase::LuaVersion::V53);
        assert!(returned.abs_diff(nanoseconds) <= 128);
        Ok(())
    });
}
