use super::Number::{Float, Int};
use super::*;
use crate::LuaVersion::{self, V51, V52, V53, V54, V55};
use crate::Rules;
use crate::rules::number::NumberRules;

fn rules(version: LuaVersion) -> NumberRules {
    Rules::new(version, false).number
}

/// Finite floats of every size, everyday ones and short decimals.
fn samples() -> impl Iterator<Item = f64> {
    let mut state = 0x9e37_79b9_7f4a_7c15u64;
    let floats = (0..30_000).map(move |n| {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        match n % 3 {
            0 => f64::from_bits(state),
            1 => (state as i64) as f64 / 10f64.powi(n % 31),
            _ => (state % 100_000) as f64 / 10f64.powi(n % 7),
        }
    });
    floats.filter(|x| x.is_finite()).chain([0.0, -0.0, 0.5, -0.5, 2.5, 9.5, 999_999.5, 1e15, 5e-324])
}

fn formatted(style: FloatStyle, precision: Option<u8>, x: f64) -> String {
    let text = FloatFormat { style, precision, alternate: false, decimal_point: b'.' }.magnitude(x);
    String::from_utf8_lossy(&text).into_owned()
}

#[test]
fn text_follows_each_version() {
    let cases = [
        (V51, 3.0, "3"),
        (V51, -0.0, "-0"),
        (V51, 1e14, "1e+14"),
        (V53, -0.0, "-0.0"),
        (V54, 0.1 + 0.2, "0.3"),
        (V54, 0.000_012_5, "1.25e-05"),
        (V54, 0.999_999_999_999_999, "1.0"),
        (V54, -f64::NAN, "-nan"),
        (V54, f64::NEG_INFINITY, "-inf"),
        (V55, 0.1 + 0.2, "0.30000000000000004"),
        (V55, 1e14, "100000000000000.0"),
        (V55, 1e100, "1e+100"),
        (V55, -f64::MIN_POSITIVE, "-2.2250738585072014e-308"),
    ];
    for (version, x, expected) in cases {
        assert_eq!(String::from_utf8_lossy(&to_text(Float(x), &rules(version), b'.')), expected);
    }
}

#[test]
fn fast_digits_are_the_exact_digits() {
    for (x, places) in samples().zip((0..20).cycle()) {
        let width = usize::from(places);
        assert_eq!(formatted(FloatStyle::Fixed, Some(places), x), format!("{:.width$}", x.abs()));
        let ours = formatted(FloatStyle::Scientific, Some(places), x);
        let (mantissa, exponent) = ours.split_once('e').unwrap();
        assert_eq!(
            format!("{mantissa}e{}", exponent.parse::<i32>().unwrap()),
            format!("{:.width$e}", x.abs())
        );
    }
}

#[test]
fn text_reads_back() {
    let rules = rules(V55);
    for x in samples() {
        assert_eq!(parse(&to_text(Float(x), &rules, b','), &rules, b','), Some(Float(x)));
        let hexadecimal = format!("0x{}", formatted(FloatStyle::Hexadecimal, None, x));
        assert_eq!(parse(hexadecimal.as_bytes(), &rules, b'.'), Some(Float(x.abs())));
    }
}

#[test]
fn numerals_follow_each_version() {
    let cases = [
        (V51, " -INFinity\x0b", Some(Float(f64::NEG_INFINITY))),
        (V51, "10\0junk", Some(Float(10.0))),
        (V52, "10\0", None),
        (V52, "inf", None),
        (V52, "0xffffffffffffffff", Some(Float(2f64.powi(64)))),
        (V54, "0x1ffffffffffffffff", Some(Int(-1))),
        (V54, "-9223372036854775808", Some(Int(i64::MIN))),
        (V54, "9223372036854775808", Some(Float(2f64.powi(63)))),
        (V54, "0000000000000000000000012", Some(Int(12))),
        (V54, "0x1.00000000000008000001", Some(Float(1.0 + f64::EPSILON))),
        (V54, "0x.8p-1074", Some(Float(0.0))),
        (V54, "1e99999999999999999999", Some(Float(f64::INFINITY))),
        (V54, "5.", Some(Float(5.0))),
        (V54, ".", None),
        (V54, "1e+", None),
        (V54, "0x", None),
        (V54, "- 1", None),
    ];
    for (version, text, expected) in cases {
        assert_eq!(parse(text.as_bytes(), &rules(version), b'.'), expected, "{text:?} on {version}");
    }
}

#[test]
fn mixed_order_is_exact() {
    assert!(Int(i64::MAX).lt(Float(2f64.powi(63))));
    assert!(Float(2f64.powi(53)).lt(Int((1 << 53) + 1)));
    assert!(Int(i64::MIN).equals(Float(-(2f64.powi(63)))));
    assert!(!Int(0).le(Float(f64::NAN)));
    assert_eq!(float_to_int(2f64.powi(63)), None);
}

#[test]
fn division_rounds_down() {
    assert_eq!((int_floor_div(-7, 2), int_mod(-7, 2), int_mod(7, -2)), (-4, 1, -1));
    assert_eq!((int_floor_div(i64::MIN, -1), int_mod(i64::MIN, -1)), (i64::MIN, 0));
    assert_eq!(float_mod(-1.0, f64::INFINITY), f64::INFINITY);
    assert!(float_mod(-4.0, 2.0).is_sign_negative());
    assert_eq!(arith(ArithOp::Mod, Int(1), Int(0), &rules(V54)), Err(ArithError::ModuloByZero));
    for x in samples() {
        assert_eq!(floor(x).to_bits(), x.floor().to_bits());
        assert_eq!(floor_to_int(x), float_to_int(x.floor()));
    }
}

#[test]
fn short_cuts_give_what_the_c_library_gives() {
    let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    let edges = [0.0, -0.0, 0.1, -0.3, 3.0, 5e-324, 1e-160, 1e160, f64::MAX, f64::INFINITY, f64::NAN];
    for (x, y) in samples().chain(edges).zip(samples().skip(1).chain(edges).chain([1.0])) {
        assert!(same(float_pow(x, 2.0, &rules(V51)), x.powf(std::hint::black_box(2.0))), "{x}^2");
        for divisor in edges.into_iter().chain([y, x / 3.0, x / 1e15, x * 0.1]) {
            assert!(same(truncated_remainder(x, divisor), x % divisor), "{x} % {divisor}");
        }
    }
}
