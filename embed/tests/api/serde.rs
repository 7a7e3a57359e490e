use std::collections::BTreeMap;

use moonphase::{Table, Value};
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
