//! The global trigonometric functions, which work in degrees.

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] = &[SIN, COS, TAN, ASIN, ACOS, ATAN, ATAN2];

/// Scaling by this gives the very results of `math.rad` and `math.deg`.
const DEGREE: f64 = std::f64::consts::PI / 180.0;

#[lua_fn("sin")]
fn sin(angle: f64) -> f64 {
    (angle * DEGREE).sin()
}

#[lua_fn("cos")]
fn cos(angle: f64) -> f64 {
    (angle * DEGREE).cos()
}

#[lua_fn("tan")]
fn tan(angle: f64) -> f64 {
    (angle * DEGREE).tan()
}

#[lua_fn("asin")]
fn asin(x: f64) -> f64 {
    x.asin() / DEGREE
}

#[lua_fn("acos")]
fn acos(x: f64) -> f64 {
    x.acos() / DEGREE
}

#[lua_fn("atan")]
fn atan(x: f64) -> f64 {
    x.atan() / DEGREE
}

#[lua_fn("atan2")]
fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x) / DEGREE
}
